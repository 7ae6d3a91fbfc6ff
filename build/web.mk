# The pages that the tool carries: their TypeScript is bundled, and linked in as text with their
# styles. `make lint-web` checks the types, the layout and the bundles.

WEB_SOURCES := $(call find,tool,*.ts)

# NAME.js is NAME.ts with all that it imports. Debian's ESLint reads nothing newer than ES2019.
$(OBJ)/%.js: %.ts $$(call find,$$(dir $$*).,*.ts) build/web.mk | $$(ESBUILD)
	$(call step,BUNDLE)
	$(Q)esbuild $< --bundle --target=es2019 --log-level=warning --outfile=$@

# $(call embed,SYMBOL,FILE): an object in which `const char SYMBOL[]` is FILE's text.
embed = $(eval $(call embed_rule,$1,$2))$(OBJ)/embedded/$1.o
define embed_rule
$(OBJ)/embedded/$1.o: $2 build/embed.S
	$$(call step,EMBED)
	$(Q)$(GCC) -DSYMBOL=$1 -DPATH='"$2"' -Wa,--noexecstack -c build/embed.S -o $$@
endef

.PHONY: lint-web format-web
lint: lint-web
# A fragment adds its bundle to the prerequisites.
lint-web:
	$(Q)clang-format --dry-run -Werror $(WEB_SOURCES)
	$(Q)tsc --project build/tsconfig.json
	$(Q)NODE_PATH=/usr/share/nodejs eslint -f unix --no-eslintrc --config build/eslint.json $^

format: format-web
format-web:
	$(Q)clang-format -i $(WEB_SOURCES)
