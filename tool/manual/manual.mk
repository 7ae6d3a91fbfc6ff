# The page ftrace(7), whose list of flags comes from the runtime's own table.

FLAGS_PAGE := $(O)/share/man/man7/ftrace.7
PRODUCTS += $(FLAGS_PAGE)

$(OBJ)/tool/manual/flags_page: $(OBJ)/tool/manual/flags_page.o
	$(link)

$(FLAGS_PAGE): docs/man/ftrace.7.in $(OBJ)/tool/manual/flags_page
	$(call step,GEN)
	$(Q)$(OBJ)/tool/manual/flags_page <$< >$@
