/* Unwind tables serve exceptions, pthread_exit and pthread_cancel, none of which
   snug uses. */
SECTIONS { /DISCARD/ : { *(.eh_frame .gcc_except_table) } } INSERT AFTER .text;
