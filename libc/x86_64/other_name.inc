// Gives a function a second name, by which objects that were compiled against glibc ask for it.

#include "libc/x86_64/function.inc"

.macro OTHER_NAME name, function
FUNCTION \name
	jmp \function
END \name
.endm
