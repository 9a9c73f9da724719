/* Stands in for objects that were compiled with another cmc.h. MAIN and RUN_NEW are the names that
 * such a model calls. Without them, only the core is such an object. */
#include "cmc.h"
#include "relay.h"

#ifdef MAIN
#undef cmc_main
#undef cmc_run_new
int MAIN(int argc, char **argv, const CmcModelEntry *models, size_t nmodels);
CmcRun *RUN_NEW(const CmcModel *model, const char *cfg, const char *const *props,
                const CmcOptions *options, char *err, size_t err_size);
#else
#define MAIN cmc_main
#endif

/* There the outputs follow the two counts, or lie much further on. */
static void step(const void *cfg, int node, void *state, const CmcEvent *ev, CmcOut *out)
{
    (void)cfg, (void)node, (void)state, (void)ev;
    uint8_t *slot = (uint8_t *)out + OFFSET;
    memset(slot, 0, 40);
    slot[0] = CMC_OUT_WAKE;
    out->n = 1;
}

int main(int argc, char **argv)
{
    CmcCore core = RELAY_CORE;
    core.step = step;
    CmcModel model = {"relay", &core, relay_props, 6, 0};
    CmcModelEntry entry = {"relay", &model};
#ifdef RUN_NEW
    CmcOptions options;
    char err[200];
    cmc_options_default(&options);
    if (RUN_NEW(&model, "", NULL, &options, err, sizeof err) || !strstr(err, "another cmc.h"))
        return 100;
#endif
    return MAIN(argc, argv, &entry, 1);
}
