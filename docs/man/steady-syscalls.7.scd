steady-syscalls(7)

# NAME

steady-syscalls - how an exact run handles each system call

# DESCRIPTION

*emulated*
	The virtual machine does it.

*host*
	The host does the work, on paths and descriptors that the virtual machine
	translates.

*an errno*
	It fails as on a kernel without it, with no caveat, so programs take their
	fallback.

*ends the run*
	No count would be right, so *steady* stops and says why.

A call that is not listed fails with ENOSYS and a caveat.

# CALLS

@syscalls@
# SEE ALSO

*steady*(1), *steady-caveats*(7)
