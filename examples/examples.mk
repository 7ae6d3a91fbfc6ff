# The examples, built as a user would build them, and `make demo`.

EXAMPLES := $(O)/examples
$(OBJ)/examples/%: private FLAGS = -isystem $(DUKTAPE_DIR) -I ftrace/include

# Inlined, these small functions would leave nothing to see.
$(EXAMPLES)/%: private EXAMPLE_FLAGS = -g -fno-inline -fno-optimize-sibling-calls
$(EXAMPLES)/hello: private EXAMPLE_FLAGS += --libc=mini
$(EXAMPLES)/hello: $(MINI_LIBC)
$(EXAMPLES)/server $(EXAMPLES)/stall: private EXAMPLE_FLAGS += -pthread

$(EXAMPLES)/%: examples/%.c examples/examples.mk $(TOOLCHAIN)
	$(call step,CC)
	$(Q)FTRACE_CC='$(GCC)' $(FTRACE_CC) $(MODE_FLAGS) $(WARNINGS) $(EXAMPLE_FLAGS) $< -o $@

# Duktape takes long to compile, so it waits only for what changes its object.
JS_CC = FTRACE_CC='$(GCC)' $(FTRACE_CC) --libc=mini $(MODE_FLAGS) -I $(DUKTAPE_DIR)
$(OBJ)/examples/js/duktape.o: $(SETTINGS) $(DRIVERS) $(MINI_HEADERS) | $(DUKTAPE)
	$(call step,CC)
	$(Q)$(JS_CC) -c $(DUKTAPE_DIR)/duktape.c -o $@

$(EXAMPLES)/js: examples/js/main.c $(OBJ)/examples/js/duktape.o $(MINI_LIBC) $(MINI)/libm.a
	$(call step,CC)
	$(Q)$(JS_CC) $(WARNINGS) $(filter %.c %.o,$^) -lm -o $@

EXAMPLE_PROGRAMS := $(addprefix $(EXAMPLES)/,hello js server stall words)
PRODUCTS += $(EXAMPLE_PROGRAMS)

.PHONY: demo
demo: $(EXAMPLES)/hello
	$< --ftrace 2>$(O)/hello.log
	head -n 20 $(O)/hello.log
