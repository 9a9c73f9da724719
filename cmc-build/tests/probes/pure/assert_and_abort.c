/* pure: a failed assertion and an abort end the step, and the engine reports them. */
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>

void step(uint32_t *s, uint32_t ev)
{
	assert(ev < 4);
	if (s[ev]++ > 9)
		abort();
}
