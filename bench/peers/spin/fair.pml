/* Any cmc model under Spin's search for weakly fair acceptance cycles.  Spin is
 * fair to processes, so each connection has one, as do each node's timers and
 * its other work.  The last takes the faults and requests, or does nothing.
 */
c_decl {
\#include "env.h"
}

c_state "World w" "Global" "first_world()"

c_code {
	static World first_world(void) { World w; env_start(&w); return w; }

	static int process_of(CmcAction action)
	{
		int first = CMC_ACT_A(action) * (NODES + 2);

		switch (CMC_ACT_KIND(action)) {
		case CMC_A_DELIVER: return first + CMC_ACT_B(action);
		case CMC_A_FIRE: return first + NODES;
		case CMC_A_FLUSH: case CMC_A_WAKE: case CMC_A_RESET: return first + NODES + 1;
		default: return NODES * (NODES + 2);
		}
	}

	/* All processes ask about one world in turn, so its actions are listed once. */
	static CmcAction action_of(const World *w, int process, int position)
	{
		static struct { int n; CmcAction action[MAX_ENABLED]; } own[NODES * (NODES + 2) + 1];
		static World listed;
		static bool has_listed;

		if (!has_listed || memcmp(w, &listed, sizeof listed)) {
			CmcAction all[MAX_ENABLED];

			for (int i = 0; i <= NODES * (NODES + 2); i++)
				own[i].n = 0;
			for (int i = 0, n = env_expand(w, all); i < n; i++)
				own[process_of(all[i])].action[own[process_of(all[i])].n++] = all[i];
			listed = *w;
			has_listed = true;
		}
		return position < own[process].n ? own[process].action[position] : 0;
	}
}

/* Spin takes any call in a c_expr for a side effect, unless the name is in parentheses. */
#define OPTION(process, k) :: d_step { c_expr { (action_of)(&now.w, process, k) != 0 } -> \
	c_code { env_apply(&now.w, action_of(&now.w, process, k)); } }

#include "processes.pml"	/* from builds.py */

/* Faults and requests run out, so the goal must come true again and again. */
never {
	do
	:: true
	:: c_expr { !(env_meets_goal)(&now.w) } -> break
	od;
accept:
	do
	:: c_expr { !(env_meets_goal)(&now.w) }
	od
}
