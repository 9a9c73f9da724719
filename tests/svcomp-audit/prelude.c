/* What the cases in this folder share. Each line of a .tsv file is the body of a function. */
#include <alloca.h>
#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define IS(claim) if (!(claim)) reach_error()

void reach_error(void);
unsigned char __VERIFIER_nondet_uchar(void);

struct pair { int a, b; };
struct twin { int a, b; };
struct padded { char c; int i; };
struct rows { int first[2], second[2]; };
struct node { struct node *next; struct pair value; };
union word { char c; int i; unsigned char bytes[4]; float f; };
union address { int *p; float *q; uintptr_t n; };
enum colour { RED, GREEN = 5, BLUE };

int g, h, row[4];
const int fixed = 1;

int bump(void) { return ++g; }
int peek(void) { return g; }
int less(int a, int b) { return a < b; }
int set(int *p, int v) { return *p = v; }
int quit(void) { abort(); }
int drop(void *p) { free(p); return 0; }
int fib(int n) { return n < 2 ? n + h : fib(n - 1) + fib(n - 2); }
int *escape(void) { int x = 1, *p = &x; return p; }
int *stack_block(void) { return alloca(sizeof(int)); }
struct pair swapped(struct pair p) { return (struct pair){p.b, p.a}; }
int no_value(void) {}
_Noreturn void comes_back(void) {}
void *new(size_t size) { void *p = malloc(size); if (!p) abort(); return p; }
