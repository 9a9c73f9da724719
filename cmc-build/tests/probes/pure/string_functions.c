/* pure: these read and write only what they are given, in their fortified forms too. */
/* flags: -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 */
#include <string.h>

size_t step(char *s, const char *text, size_t n)
{
	char name[16], line[40];

	strcpy(name, text);
	strncpy(line, s, n);
	strcat(line, name);
	strncat(line, text, n);
	stpcpy(s, line);
	return strlen(name) + strnlen(s, n) + !strcmp(s, text) + !strncmp(line, text, n) +
	       !memchr(s, 7, n) + !strchr(s, text[0]) + !strrchr(s, text[1]) + !strstr(s, text) +
	       strspn(s, text) + strcspn(s, text) + !strpbrk(s, text);
}
