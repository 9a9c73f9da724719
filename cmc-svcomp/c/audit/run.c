/* How a run of the audit starts and ends. */
#include "objects.h"

static const char *line;

void cmc_audit_begin(void)
{
    line = "its start";
    begin_order();
    begin_objects();
}

void cmc_audit_at(const char *reached)
{
    line = reached;
    if (--steps_left < 0)
        stop(OUT_OF_STEPS);
}

void audit_fails(enum outcome outcome, const char *what)
{
    describe("%s at %s", what, line);
    stop(outcome);
}

void cmc_audit_undefined(const char *what) { audit_fails(UNDEFINED, what); }
void cmc_audit_divided_by_zero(void) { audit_fails(DIVIDED_BY_ZERO, "in / or %"); }

void cmc_audit_overflow(const char *operator)
{
    describe("in %s at %s", operator, line);
    stop(OVERFLOWED);
}

void cmc_audit_stop(int why)
{
    if (why < REACHED_ERROR && has_operands_left())
        cmc_audit_undefined("depends on the order of evaluation, as it ends before another operand is evaluated,");
    stop(why);
}
