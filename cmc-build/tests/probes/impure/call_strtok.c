/* impure (call): strtok remembers where it stopped. */
#include <string.h>

void step(char *s, const char *separators)
{
	s[0] = strtok(s + 1, separators) != 0; /* here */
}
