/* The model: no two nodes are ever told that they hold the lock. */
#include "lock.h"

static bool one_holder(const CmcWorld *w, CmcWhy *why)
{
    for (int i = 1; i < cmc_nreplies(w); i++) {
        int first, other;
        uint32_t value;
        cmc_reply(w, 0, &first, &value);
        cmc_reply(w, i, &other, &value);
        if (other != first) {
            cmc_why(why, "nodes %d and %d both hold the lock", first, other);
            return false;
        }
    }
    return true;
}

static bool granted(const CmcWorld *w, CmcWhy *why)
{
    (void)why;
    return cmc_nreplies(w) > 0;
}

static void cfg_default(void *cfg)
{
    (void)cfg;
}

static int cfg_set(void *cfg, const char *key, const char *value)
{
    (void)cfg, (void)key, (void)value;
    return -1;
}

static int nnodes(const void *cfg)
{
    (void)cfg;
    return LOCK_NODES;
}

int main(int argc, char **argv)
{
    static const CmcCore core = {
        .name = "lock",
        .state_size = sizeof(LockState),
        .durable_size = offsetof(LockState, holder),
        .cfg_default = cfg_default,
        .cfg_set = cfg_set,
        .nnodes = nnodes,
        .init = lock_init,
        .step = lock_step,
        .apply_persist = lock_apply,
    };
    static const CmcProp properties[] = {
        CMC_INVARIANT(OneHolder, one_holder),
        CMC_WITNESS_PROP(Granted, granted),
    };
    static const CmcModel model = {.name = "lock", .core = &core, .props = properties, .nprops = 2};
    static const CmcModelEntry entry = {"lock", &model};
    return cmc_main(argc, argv, &entry, 1);
}
