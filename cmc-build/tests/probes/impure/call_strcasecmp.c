/* impure (call): strcasecmp reads the locale. */
#include <strings.h>

void step(char *s, const char *text)
{
	s[0] = !strcasecmp(s + 1, text); /* here */
}
