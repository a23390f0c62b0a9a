/* Gives RUN_SHARED variables pages of their own, which shared_init maps shared. */
SECTIONS
{
  .run_shared (NOLOAD) : ALIGN(4096)
  {
    run_shared_start = .;
    *(.bss.run_shared)
    . = ALIGN(4096);
    run_shared_end = .;
  }
}
INSERT AFTER .bss;
