/* impure (address): strlen may be called, but not on the machine's memory. */
/* arch: 64-bit */
#include <string.h>

void step(size_t *s)
{
	s[0] = strlen((const char *)0x1fff7a10); /* here */
}
