# The page ftrace(7), whose list of flags comes from the runtime's own table.

FLAGS_PAGE := $(O)/share/man/man7/ftrace.7
PRODUCTS += $(FLAGS_PAGE)

$(OBJ)/tool/manual/flags_page: $(OBJ)/tool/manual/flags_page.o
	$(link)

$(FLAGS_PAGE): docs/man/ftrace.7.in $(OBJ)/tool/manual/flags_page
	$(call step,GEN)
	$(Q)$(OBJ)/tool/manual/flags_page <$< >$@

# The shells' completion, which comes from that table and from the tool's own list of commands.

COMPLETION := $(OBJ)/tool/manual/completion/write
COMPLETION_OBJECTS := $(call objects,$(wildcard tool/manual/completion/*.cc))
$(COMPLETION_OBJECTS): | $(FMT)
$(COMPLETION_OBJECTS): private GCC_FLAGS = -O0

$(COMPLETION): private LIBS = $(TOOL_LIBS)
$(COMPLETION): $(COMPLETION_OBJECTS) $(filter-out %/commands/main.o,$(TOOL_INPUTS))
	$(link)

# $(call completion,SHELL,FILE)
define completion
PRODUCTS += $(O)/share/$2
$(O)/share/$2: tool/manual/completion/ftrace.$1 $(COMPLETION)
	$$(call step,GEN)
	$(Q)$(COMPLETION) $1 <$$< >$$@
endef
$(eval $(call completion,bash,bash-completion/completions/ftrace))
$(eval $(call completion,zsh,zsh/site-functions/_ftrace))
$(eval $(call completion,fish,fish/vendor_completions.d/ftrace.fish))
