# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_cargo_cmc_global_optspecs
    string join \n replay= include-slow coverage= partition= clients= drops= dups= crashes= net= net-cap= persist-cap= reply-cap= live-steps= cfg= max-states= time= max-memory= workers= engine= det no-twin prop= bug= simulate walks= depth= seed= dfs= trace-out= p/package= workspace exclude= manifest-path= F/features= all-features no-default-features profile= release target-dir= locked offline frozen j/jobs= q/quiet v/verbose color= message-format= junit= github= h/help V/version
end

function __fish_cargo_cmc_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_cargo_cmc_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_cargo_cmc_using_subcommand
    set -l cmd (__fish_cargo_cmc_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l replay -d 'Run this replay file in place of the checks, as `cargo cmc replay` does' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l coverage -d 'Write the cores\' line coverage as lcov [default: target/cmc/lcov.info]' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l partition -d 'Run shard M of N: hash:M/N keeps each item in its shard, slice:M/N evens them out' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l clients -d 'Requests for each node that takes them' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l drops -d 'Lost messages or connections in one behaviour' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l dups -d 'Repeated messages in one behaviour; needs --net bag' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l crashes -d 'Crashes in one behaviour' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l net -d 'Ordered connections, or datagrams in any order' -r -f -a "fifo\t''
bag\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l net-cap -d 'Entries in the whole network; passing it is a violation' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l persist-cap -d 'Pending writes at one node; passing it is a violation' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l reply-cap -d 'Entries in the reply log; passing it is a violation' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l live-steps -d 'Steps that a fair run may take to reach its goal' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l cfg -d 'Settings for the core' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l max-states -d 'Give up after this many distinct states; 0 for no limit' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l time -d 'Give up on each search after this long; 0 for no limit' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l max-memory -d 'Give up on a search that needs more, as in 512M or 8G [default: most of what is free]' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l workers -d 'Threads for each search [default: its share of --jobs]' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l engine -d 'Which exhaustive search runs' -r -f -a "auto\t''
explicit\t''
symbolic\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l prop -d 'Check these properties in place of the check\'s' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l bug -d 'Search the variant with this bug planted' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l walks -d 'How many walks to take [default: 1000]' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l depth -d 'The most states in a walk [default: 100]' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l seed -d 'The seed of the first walk [default: 0]' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l dfs -d 'Search depth first, down to this depth' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l trace-out -d 'Also save a violation\'s replay file here' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -s p -l package -d 'Package to check; may be a glob' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l exclude -d 'Package to leave out' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l manifest-path -d 'Path to Cargo.toml' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -s F -l features -d 'Space or comma separated list of features to activate' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l profile -d 'The profile whose build is checked' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l target-dir -d 'Directory for all generated files' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -s j -l jobs -d 'How many compilers and search threads may run at once [default: one per core]' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l message-format -d 'The form of the results on stdout' -r -f -a "human\t''
json\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l junit -d 'Write the results as JUnit XML' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l github -d 'When to write GitHub annotations and a step summary; `auto` follows GITHUB_ACTIONS' -r -f -a "auto\t''
always\t''
never\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l include-slow -d 'Also run the checks that say `slow = true`'
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l det -d 'Run each step twice and on the instrumented twin; this is the default'
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l no-twin -d 'Leave out the instrumented twin; the run can then be no better than incomplete'
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l simulate -d 'Take uniform random walks; the result can be no better than incomplete'
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l workspace -d 'Check every package of the workspace that has cores'
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l all-features -d 'Activate all available features'
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l no-default-features -d 'Do not activate the `default` feature'
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l release -d 'The default, accepted for those who type it by habit'
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l locked -d 'Assert that Cargo.lock will remain unchanged'
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l offline -d 'Run without accessing the network'
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -l frozen -d 'Equivalent to both --locked and --offline'
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -s q -l quiet -d 'Print only what fails'
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -s v -l verbose -d 'Print more'
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -s V -l version -d 'Print version'
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -f -a "new" -d 'Create a package with a core, its glue, its model and a planted bug'
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -f -a "init" -d 'Add a core, its model and a planted bug to an existing package or C project'
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -f -a "import-svcomp" -d 'Turn SV-COMP tasks into laws, or compare the laws with the tasks\' verdicts'
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -f -a "check" -d 'Search each check with the determinism gate on, then run the committed replays'
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -f -a "purity" -d 'Scan each core, or the given files, for anything that a pure function cannot do'
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -f -a "bugs" -d 'Require each planted bug to be caught'
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -f -a "replay" -d 'Run a saved trace through the real code, printing every state'
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -f -a "list" -d 'List the cores, checks and bugs that would run'
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -f -a "merge" -d 'Give one verdict from the JSON of every shard'
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -f -a "generate" -d 'Print shell completions or the manifest\'s JSON Schema, or write the man pages'
complete -c cargo-cmc -n "__fish_cargo_cmc_needs_command" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand new" -l lang -d 'The language of the core' -r -f -a "c\t''
rust\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand new" -l name -d 'The name of a package that is created [default: its folder\'s]' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand new" -s p -l package -d 'Package to check; may be a glob' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand new" -l exclude -d 'Package to leave out' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand new" -l manifest-path -d 'Path to Cargo.toml' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand new" -s F -l features -d 'Space or comma separated list of features to activate' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand new" -l profile -d 'The profile whose build is checked' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand new" -l target-dir -d 'Directory for all generated files' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand new" -s j -l jobs -d 'How many compilers and search threads may run at once [default: one per core]' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand new" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand new" -l message-format -d 'The form of the results on stdout' -r -f -a "human\t''
json\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand new" -l junit -d 'Write the results as JUnit XML' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand new" -l github -d 'When to write GitHub annotations and a step summary; `auto` follows GITHUB_ACTIONS' -r -f -a "auto\t''
always\t''
never\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand new" -l workspace -d 'Check every package of the workspace that has cores'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand new" -l all-features -d 'Activate all available features'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand new" -l no-default-features -d 'Do not activate the `default` feature'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand new" -l release -d 'The default, accepted for those who type it by habit'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand new" -l locked -d 'Assert that Cargo.lock will remain unchanged'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand new" -l offline -d 'Run without accessing the network'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand new" -l frozen -d 'Equivalent to both --locked and --offline'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand new" -s q -l quiet -d 'Print only what fails'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand new" -s v -l verbose -d 'Print more'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand new" -s h -l help -d 'Print help'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand init" -l lang -d 'The language of the core' -r -f -a "c\t''
rust\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand init" -l name -d 'The name of a package that is created [default: its folder\'s]' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand init" -s p -l package -d 'Package to check; may be a glob' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand init" -l exclude -d 'Package to leave out' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand init" -l manifest-path -d 'Path to Cargo.toml' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand init" -s F -l features -d 'Space or comma separated list of features to activate' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand init" -l profile -d 'The profile whose build is checked' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand init" -l target-dir -d 'Directory for all generated files' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand init" -s j -l jobs -d 'How many compilers and search threads may run at once [default: one per core]' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand init" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand init" -l message-format -d 'The form of the results on stdout' -r -f -a "human\t''
json\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand init" -l junit -d 'Write the results as JUnit XML' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand init" -l github -d 'When to write GitHub annotations and a step summary; `auto` follows GITHUB_ACTIONS' -r -f -a "auto\t''
always\t''
never\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand init" -l workspace -d 'Check every package of the workspace that has cores'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand init" -l all-features -d 'Activate all available features'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand init" -l no-default-features -d 'Do not activate the `default` feature'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand init" -l release -d 'The default, accepted for those who type it by habit'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand init" -l locked -d 'Assert that Cargo.lock will remain unchanged'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand init" -l offline -d 'Run without accessing the network'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand init" -l frozen -d 'Equivalent to both --locked and --offline'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand init" -s q -l quiet -d 'Print only what fails'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand init" -s v -l verbose -d 'Print more'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand init" -s h -l help -d 'Print help'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand import-svcomp" -l property -d 'A property file\'s name without .prp [default: the first supported one listed]' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand import-svcomp" -l law -d 'The law\'s name, a C identifier [default: the task file\'s stem]' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand import-svcomp" -l malloc -d 'Whether malloc may return NULL' -r -f -a "may-fail\t''
never-fails\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand import-svcomp" -s n -l runs -d 'The most runs of each law [default: no limit]' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand import-svcomp" -l timeout -d 'CPU time for one run [default: 2, or the whole budget for a task without input]' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand import-svcomp" -l budget -d 'CPU time for the search of each law' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand import-svcomp" -l seed -d 'Seed of the search' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand import-svcomp" -l interp -d 'Analyses of each law by Frama-C\'s Eva, each more precise, until one proves it' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand import-svcomp" -l interp-timeout -d 'CPU time for one analysis' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand import-svcomp" -l out -d 'Where to write the report [default: SVCOMP.md in the package]' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand import-svcomp" -s p -l package -d 'Package to check; may be a glob' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand import-svcomp" -l exclude -d 'Package to leave out' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand import-svcomp" -l manifest-path -d 'Path to Cargo.toml' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand import-svcomp" -s F -l features -d 'Space or comma separated list of features to activate' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand import-svcomp" -l profile -d 'The profile whose build is checked' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand import-svcomp" -l target-dir -d 'Directory for all generated files' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand import-svcomp" -s j -l jobs -d 'How many compilers and search threads may run at once [default: one per core]' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand import-svcomp" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand import-svcomp" -l message-format -d 'The form of the results on stdout' -r -f -a "human\t''
json\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand import-svcomp" -l junit -d 'Write the results as JUnit XML' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand import-svcomp" -l github -d 'When to write GitHub annotations and a step summary; `auto` follows GITHUB_ACTIONS' -r -f -a "auto\t''
always\t''
never\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand import-svcomp" -l no-check -d 'Do not compile the laws'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand import-svcomp" -l contract -d 'Link each law too, and print what it claims'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand import-svcomp" -l allow-refused -d 'Exit with 0 even if some tasks are refused or do not compile'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand import-svcomp" -l verdicts -d 'Search the imported laws, and compare the results with the tasks\' verdicts'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand import-svcomp" -l workspace -d 'Check every package of the workspace that has cores'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand import-svcomp" -l all-features -d 'Activate all available features'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand import-svcomp" -l no-default-features -d 'Do not activate the `default` feature'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand import-svcomp" -l release -d 'The default, accepted for those who type it by habit'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand import-svcomp" -l locked -d 'Assert that Cargo.lock will remain unchanged'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand import-svcomp" -l offline -d 'Run without accessing the network'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand import-svcomp" -l frozen -d 'Equivalent to both --locked and --offline'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand import-svcomp" -s q -l quiet -d 'Print only what fails'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand import-svcomp" -s v -l verbose -d 'Print more'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand import-svcomp" -s h -l help -d 'Print help'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l replay -d 'Run this replay file in place of the checks, as `cargo cmc replay` does' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l coverage -d 'Write the cores\' line coverage as lcov [default: target/cmc/lcov.info]' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l partition -d 'Run shard M of N: hash:M/N keeps each item in its shard, slice:M/N evens them out' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l clients -d 'Requests for each node that takes them' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l drops -d 'Lost messages or connections in one behaviour' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l dups -d 'Repeated messages in one behaviour; needs --net bag' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l crashes -d 'Crashes in one behaviour' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l net -d 'Ordered connections, or datagrams in any order' -r -f -a "fifo\t''
bag\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l net-cap -d 'Entries in the whole network; passing it is a violation' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l persist-cap -d 'Pending writes at one node; passing it is a violation' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l reply-cap -d 'Entries in the reply log; passing it is a violation' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l live-steps -d 'Steps that a fair run may take to reach its goal' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l cfg -d 'Settings for the core' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l max-states -d 'Give up after this many distinct states; 0 for no limit' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l time -d 'Give up on each search after this long; 0 for no limit' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l max-memory -d 'Give up on a search that needs more, as in 512M or 8G [default: most of what is free]' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l workers -d 'Threads for each search [default: its share of --jobs]' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l engine -d 'Which exhaustive search runs' -r -f -a "auto\t''
explicit\t''
symbolic\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l prop -d 'Check these properties in place of the check\'s' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l bug -d 'Search the variant with this bug planted' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l walks -d 'How many walks to take [default: 1000]' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l depth -d 'The most states in a walk [default: 100]' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l seed -d 'The seed of the first walk [default: 0]' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l dfs -d 'Search depth first, down to this depth' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l trace-out -d 'Also save a violation\'s replay file here' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -s p -l package -d 'Package to check; may be a glob' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l exclude -d 'Package to leave out' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l manifest-path -d 'Path to Cargo.toml' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -s F -l features -d 'Space or comma separated list of features to activate' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l profile -d 'The profile whose build is checked' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l target-dir -d 'Directory for all generated files' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -s j -l jobs -d 'How many compilers and search threads may run at once [default: one per core]' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l message-format -d 'The form of the results on stdout' -r -f -a "human\t''
json\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l junit -d 'Write the results as JUnit XML' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l github -d 'When to write GitHub annotations and a step summary; `auto` follows GITHUB_ACTIONS' -r -f -a "auto\t''
always\t''
never\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l laws -d 'Also search the imported laws that are not marked broken'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l include-slow -d 'Also run the checks that say `slow = true`'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l det -d 'Run each step twice and on the instrumented twin; this is the default'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l no-twin -d 'Leave out the instrumented twin; the run can then be no better than incomplete'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l simulate -d 'Take uniform random walks; the result can be no better than incomplete'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l workspace -d 'Check every package of the workspace that has cores'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l all-features -d 'Activate all available features'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l no-default-features -d 'Do not activate the `default` feature'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l release -d 'The default, accepted for those who type it by habit'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l locked -d 'Assert that Cargo.lock will remain unchanged'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l offline -d 'Run without accessing the network'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -l frozen -d 'Equivalent to both --locked and --offline'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -s q -l quiet -d 'Print only what fails'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -s v -l verbose -d 'Print more'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand check" -s h -l help -d 'Print help'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand purity" -l entry -d 'A function that must exist, and from which Rust is scanned [default: each #[no_mangle] one]' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand purity" -s I -d 'A folder to search for headers' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand purity" -s D -d 'A macro to define, as NAME or NAME=VALUE' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand purity" -s p -l package -d 'Package to check; may be a glob' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand purity" -l exclude -d 'Package to leave out' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand purity" -l manifest-path -d 'Path to Cargo.toml' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand purity" -s F -l features -d 'Space or comma separated list of features to activate' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand purity" -l profile -d 'The profile whose build is checked' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand purity" -l target-dir -d 'Directory for all generated files' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand purity" -s j -l jobs -d 'How many compilers and search threads may run at once [default: one per core]' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand purity" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand purity" -l message-format -d 'The form of the results on stdout' -r -f -a "human\t''
json\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand purity" -l junit -d 'Write the results as JUnit XML' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand purity" -l github -d 'When to write GitHub annotations and a step summary; `auto` follows GITHUB_ACTIONS' -r -f -a "auto\t''
always\t''
never\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand purity" -l workspace -d 'Check every package of the workspace that has cores'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand purity" -l all-features -d 'Activate all available features'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand purity" -l no-default-features -d 'Do not activate the `default` feature'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand purity" -l release -d 'The default, accepted for those who type it by habit'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand purity" -l locked -d 'Assert that Cargo.lock will remain unchanged'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand purity" -l offline -d 'Run without accessing the network'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand purity" -l frozen -d 'Equivalent to both --locked and --offline'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand purity" -s q -l quiet -d 'Print only what fails'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand purity" -s v -l verbose -d 'Print more'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand purity" -s h -l help -d 'Print help'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -l partition -d 'Run shard M of N: hash:M/N keeps each item in its shard, slice:M/N evens them out' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -l clients -d 'Requests for each node that takes them' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -l drops -d 'Lost messages or connections in one behaviour' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -l dups -d 'Repeated messages in one behaviour; needs --net bag' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -l crashes -d 'Crashes in one behaviour' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -l net -d 'Ordered connections, or datagrams in any order' -r -f -a "fifo\t''
bag\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -l net-cap -d 'Entries in the whole network; passing it is a violation' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -l persist-cap -d 'Pending writes at one node; passing it is a violation' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -l reply-cap -d 'Entries in the reply log; passing it is a violation' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -l live-steps -d 'Steps that a fair run may take to reach its goal' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -l cfg -d 'Settings for the core' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -l max-states -d 'Give up after this many distinct states; 0 for no limit' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -l time -d 'Give up on each search after this long; 0 for no limit' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -l max-memory -d 'Give up on a search that needs more, as in 512M or 8G [default: most of what is free]' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -l workers -d 'Threads for each search [default: its share of --jobs]' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -l engine -d 'Which exhaustive search runs' -r -f -a "auto\t''
explicit\t''
symbolic\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -s p -l package -d 'Package to check; may be a glob' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -l exclude -d 'Package to leave out' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -l manifest-path -d 'Path to Cargo.toml' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -s F -l features -d 'Space or comma separated list of features to activate' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -l profile -d 'The profile whose build is checked' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -l target-dir -d 'Directory for all generated files' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -s j -l jobs -d 'How many compilers and search threads may run at once [default: one per core]' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -l message-format -d 'The form of the results on stdout' -r -f -a "human\t''
json\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -l junit -d 'Write the results as JUnit XML' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -l github -d 'When to write GitHub annotations and a step summary; `auto` follows GITHUB_ACTIONS' -r -f -a "auto\t''
always\t''
never\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -l laws -d 'Also require a counterexample of each imported law that is marked broken'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -l suggest -d 'Print the smallest budgets that catch each bug, as manifest lines'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -l det -d 'Run each step twice and on the instrumented twin; this is the default'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -l no-twin -d 'Leave out the instrumented twin; the run can then be no better than incomplete'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -l workspace -d 'Check every package of the workspace that has cores'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -l all-features -d 'Activate all available features'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -l no-default-features -d 'Do not activate the `default` feature'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -l release -d 'The default, accepted for those who type it by habit'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -l locked -d 'Assert that Cargo.lock will remain unchanged'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -l offline -d 'Run without accessing the network'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -l frozen -d 'Equivalent to both --locked and --offline'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -s q -l quiet -d 'Print only what fails'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -s v -l verbose -d 'Print more'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand bugs" -s h -l help -d 'Print help'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -l bug -d 'Run it on the variant with this bug planted' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -l prop -d 'Check these properties in place of the file\'s' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -l trace-out -d 'Also save a violation\'s replay file here' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -l clients -d 'Requests for each node that takes them' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -l drops -d 'Lost messages or connections in one behaviour' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -l dups -d 'Repeated messages in one behaviour; needs --net bag' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -l crashes -d 'Crashes in one behaviour' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -l net -d 'Ordered connections, or datagrams in any order' -r -f -a "fifo\t''
bag\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -l net-cap -d 'Entries in the whole network; passing it is a violation' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -l persist-cap -d 'Pending writes at one node; passing it is a violation' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -l reply-cap -d 'Entries in the reply log; passing it is a violation' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -l live-steps -d 'Steps that a fair run may take to reach its goal' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -l cfg -d 'Settings for the core' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -l max-states -d 'Give up after this many distinct states; 0 for no limit' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -l time -d 'Give up on each search after this long; 0 for no limit' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -l max-memory -d 'Give up on a search that needs more, as in 512M or 8G [default: most of what is free]' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -l workers -d 'Threads for each search [default: its share of --jobs]' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -l engine -d 'Which exhaustive search runs' -r -f -a "auto\t''
explicit\t''
symbolic\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -s p -l package -d 'Package to check; may be a glob' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -l exclude -d 'Package to leave out' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -l manifest-path -d 'Path to Cargo.toml' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -s F -l features -d 'Space or comma separated list of features to activate' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -l profile -d 'The profile whose build is checked' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -l target-dir -d 'Directory for all generated files' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -s j -l jobs -d 'How many compilers and search threads may run at once [default: one per core]' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -l message-format -d 'The form of the results on stdout' -r -f -a "human\t''
json\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -l junit -d 'Write the results as JUnit XML' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -l github -d 'When to write GitHub annotations and a step summary; `auto` follows GITHUB_ACTIONS' -r -f -a "auto\t''
always\t''
never\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -l det -d 'Run each step twice and on the instrumented twin; this is the default'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -l no-twin -d 'Leave out the instrumented twin; the run can then be no better than incomplete'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -l workspace -d 'Check every package of the workspace that has cores'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -l all-features -d 'Activate all available features'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -l no-default-features -d 'Do not activate the `default` feature'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -l release -d 'The default, accepted for those who type it by habit'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -l locked -d 'Assert that Cargo.lock will remain unchanged'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -l offline -d 'Run without accessing the network'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -l frozen -d 'Equivalent to both --locked and --offline'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -s q -l quiet -d 'Print only what fails'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -s v -l verbose -d 'Print more'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand replay" -s h -l help -d 'Print help'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand list" -l partition -d 'Run shard M of N: hash:M/N keeps each item in its shard, slice:M/N evens them out' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand list" -s p -l package -d 'Package to check; may be a glob' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand list" -l exclude -d 'Package to leave out' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand list" -l manifest-path -d 'Path to Cargo.toml' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand list" -s F -l features -d 'Space or comma separated list of features to activate' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand list" -l profile -d 'The profile whose build is checked' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand list" -l target-dir -d 'Directory for all generated files' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand list" -s j -l jobs -d 'How many compilers and search threads may run at once [default: one per core]' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand list" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand list" -l message-format -d 'The form of the results on stdout' -r -f -a "human\t''
json\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand list" -l junit -d 'Write the results as JUnit XML' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand list" -l github -d 'When to write GitHub annotations and a step summary; `auto` follows GITHUB_ACTIONS' -r -f -a "auto\t''
always\t''
never\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand list" -l include-slow -d 'Count the slow checks as part of the run'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand list" -l workspace -d 'Check every package of the workspace that has cores'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand list" -l all-features -d 'Activate all available features'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand list" -l no-default-features -d 'Do not activate the `default` feature'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand list" -l release -d 'The default, accepted for those who type it by habit'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand list" -l locked -d 'Assert that Cargo.lock will remain unchanged'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand list" -l offline -d 'Run without accessing the network'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand list" -l frozen -d 'Equivalent to both --locked and --offline'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand list" -s q -l quiet -d 'Print only what fails'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand list" -s v -l verbose -d 'Print more'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand list" -s h -l help -d 'Print help'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand merge" -s p -l package -d 'Package to check; may be a glob' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand merge" -l exclude -d 'Package to leave out' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand merge" -l manifest-path -d 'Path to Cargo.toml' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand merge" -s F -l features -d 'Space or comma separated list of features to activate' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand merge" -l profile -d 'The profile whose build is checked' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand merge" -l target-dir -d 'Directory for all generated files' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand merge" -s j -l jobs -d 'How many compilers and search threads may run at once [default: one per core]' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand merge" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand merge" -l message-format -d 'The form of the results on stdout' -r -f -a "human\t''
json\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand merge" -l junit -d 'Write the results as JUnit XML' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand merge" -l github -d 'When to write GitHub annotations and a step summary; `auto` follows GITHUB_ACTIONS' -r -f -a "auto\t''
always\t''
never\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand merge" -l workspace -d 'Check every package of the workspace that has cores'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand merge" -l all-features -d 'Activate all available features'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand merge" -l no-default-features -d 'Do not activate the `default` feature'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand merge" -l release -d 'The default, accepted for those who type it by habit'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand merge" -l locked -d 'Assert that Cargo.lock will remain unchanged'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand merge" -l offline -d 'Run without accessing the network'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand merge" -l frozen -d 'Equivalent to both --locked and --offline'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand merge" -s q -l quiet -d 'Print only what fails'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand merge" -s v -l verbose -d 'Print more'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand merge" -s h -l help -d 'Print help'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and not __fish_seen_subcommand_from completions man schema help" -s p -l package -d 'Package to check; may be a glob' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and not __fish_seen_subcommand_from completions man schema help" -l exclude -d 'Package to leave out' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and not __fish_seen_subcommand_from completions man schema help" -l manifest-path -d 'Path to Cargo.toml' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and not __fish_seen_subcommand_from completions man schema help" -s F -l features -d 'Space or comma separated list of features to activate' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and not __fish_seen_subcommand_from completions man schema help" -l profile -d 'The profile whose build is checked' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and not __fish_seen_subcommand_from completions man schema help" -l target-dir -d 'Directory for all generated files' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and not __fish_seen_subcommand_from completions man schema help" -s j -l jobs -d 'How many compilers and search threads may run at once [default: one per core]' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and not __fish_seen_subcommand_from completions man schema help" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and not __fish_seen_subcommand_from completions man schema help" -l message-format -d 'The form of the results on stdout' -r -f -a "human\t''
json\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and not __fish_seen_subcommand_from completions man schema help" -l junit -d 'Write the results as JUnit XML' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and not __fish_seen_subcommand_from completions man schema help" -l github -d 'When to write GitHub annotations and a step summary; `auto` follows GITHUB_ACTIONS' -r -f -a "auto\t''
always\t''
never\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and not __fish_seen_subcommand_from completions man schema help" -l workspace -d 'Check every package of the workspace that has cores'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and not __fish_seen_subcommand_from completions man schema help" -l all-features -d 'Activate all available features'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and not __fish_seen_subcommand_from completions man schema help" -l no-default-features -d 'Do not activate the `default` feature'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and not __fish_seen_subcommand_from completions man schema help" -l release -d 'The default, accepted for those who type it by habit'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and not __fish_seen_subcommand_from completions man schema help" -l locked -d 'Assert that Cargo.lock will remain unchanged'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and not __fish_seen_subcommand_from completions man schema help" -l offline -d 'Run without accessing the network'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and not __fish_seen_subcommand_from completions man schema help" -l frozen -d 'Equivalent to both --locked and --offline'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and not __fish_seen_subcommand_from completions man schema help" -s q -l quiet -d 'Print only what fails'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and not __fish_seen_subcommand_from completions man schema help" -s v -l verbose -d 'Print more'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and not __fish_seen_subcommand_from completions man schema help" -s h -l help -d 'Print help'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and not __fish_seen_subcommand_from completions man schema help" -f -a "completions" -d 'Print the completion script for a shell'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and not __fish_seen_subcommand_from completions man schema help" -f -a "man" -d 'Write a man page for each command'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and not __fish_seen_subcommand_from completions man schema help" -f -a "schema" -d 'Print the JSON Schema of [package.metadata.cmc]'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and not __fish_seen_subcommand_from completions man schema help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from completions" -s p -l package -d 'Package to check; may be a glob' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from completions" -l exclude -d 'Package to leave out' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from completions" -l manifest-path -d 'Path to Cargo.toml' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from completions" -s F -l features -d 'Space or comma separated list of features to activate' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from completions" -l profile -d 'The profile whose build is checked' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from completions" -l target-dir -d 'Directory for all generated files' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from completions" -s j -l jobs -d 'How many compilers and search threads may run at once [default: one per core]' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from completions" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from completions" -l message-format -d 'The form of the results on stdout' -r -f -a "human\t''
json\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from completions" -l junit -d 'Write the results as JUnit XML' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from completions" -l github -d 'When to write GitHub annotations and a step summary; `auto` follows GITHUB_ACTIONS' -r -f -a "auto\t''
always\t''
never\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from completions" -l workspace -d 'Check every package of the workspace that has cores'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from completions" -l all-features -d 'Activate all available features'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from completions" -l no-default-features -d 'Do not activate the `default` feature'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from completions" -l release -d 'The default, accepted for those who type it by habit'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from completions" -l locked -d 'Assert that Cargo.lock will remain unchanged'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from completions" -l offline -d 'Run without accessing the network'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from completions" -l frozen -d 'Equivalent to both --locked and --offline'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from completions" -s q -l quiet -d 'Print only what fails'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from completions" -s v -l verbose -d 'Print more'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from completions" -s h -l help -d 'Print help'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from man" -s p -l package -d 'Package to check; may be a glob' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from man" -l exclude -d 'Package to leave out' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from man" -l manifest-path -d 'Path to Cargo.toml' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from man" -s F -l features -d 'Space or comma separated list of features to activate' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from man" -l profile -d 'The profile whose build is checked' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from man" -l target-dir -d 'Directory for all generated files' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from man" -s j -l jobs -d 'How many compilers and search threads may run at once [default: one per core]' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from man" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from man" -l message-format -d 'The form of the results on stdout' -r -f -a "human\t''
json\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from man" -l junit -d 'Write the results as JUnit XML' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from man" -l github -d 'When to write GitHub annotations and a step summary; `auto` follows GITHUB_ACTIONS' -r -f -a "auto\t''
always\t''
never\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from man" -l workspace -d 'Check every package of the workspace that has cores'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from man" -l all-features -d 'Activate all available features'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from man" -l no-default-features -d 'Do not activate the `default` feature'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from man" -l release -d 'The default, accepted for those who type it by habit'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from man" -l locked -d 'Assert that Cargo.lock will remain unchanged'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from man" -l offline -d 'Run without accessing the network'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from man" -l frozen -d 'Equivalent to both --locked and --offline'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from man" -s q -l quiet -d 'Print only what fails'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from man" -s v -l verbose -d 'Print more'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from man" -s h -l help -d 'Print help'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from schema" -s p -l package -d 'Package to check; may be a glob' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from schema" -l exclude -d 'Package to leave out' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from schema" -l manifest-path -d 'Path to Cargo.toml' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from schema" -s F -l features -d 'Space or comma separated list of features to activate' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from schema" -l profile -d 'The profile whose build is checked' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from schema" -l target-dir -d 'Directory for all generated files' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from schema" -s j -l jobs -d 'How many compilers and search threads may run at once [default: one per core]' -r
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from schema" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from schema" -l message-format -d 'The form of the results on stdout' -r -f -a "human\t''
json\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from schema" -l junit -d 'Write the results as JUnit XML' -r -F
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from schema" -l github -d 'When to write GitHub annotations and a step summary; `auto` follows GITHUB_ACTIONS' -r -f -a "auto\t''
always\t''
never\t''"
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from schema" -l workspace -d 'Check every package of the workspace that has cores'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from schema" -l all-features -d 'Activate all available features'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from schema" -l no-default-features -d 'Do not activate the `default` feature'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from schema" -l release -d 'The default, accepted for those who type it by habit'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from schema" -l locked -d 'Assert that Cargo.lock will remain unchanged'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from schema" -l offline -d 'Run without accessing the network'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from schema" -l frozen -d 'Equivalent to both --locked and --offline'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from schema" -s q -l quiet -d 'Print only what fails'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from schema" -s v -l verbose -d 'Print more'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from schema" -s h -l help -d 'Print help'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from help" -f -a "completions" -d 'Print the completion script for a shell'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from help" -f -a "man" -d 'Write a man page for each command'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from help" -f -a "schema" -d 'Print the JSON Schema of [package.metadata.cmc]'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand generate; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand help; and not __fish_seen_subcommand_from new init import-svcomp check purity bugs replay list merge generate help" -f -a "new" -d 'Create a package with a core, its glue, its model and a planted bug'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand help; and not __fish_seen_subcommand_from new init import-svcomp check purity bugs replay list merge generate help" -f -a "init" -d 'Add a core, its model and a planted bug to an existing package or C project'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand help; and not __fish_seen_subcommand_from new init import-svcomp check purity bugs replay list merge generate help" -f -a "import-svcomp" -d 'Turn SV-COMP tasks into laws, or compare the laws with the tasks\' verdicts'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand help; and not __fish_seen_subcommand_from new init import-svcomp check purity bugs replay list merge generate help" -f -a "check" -d 'Search each check with the determinism gate on, then run the committed replays'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand help; and not __fish_seen_subcommand_from new init import-svcomp check purity bugs replay list merge generate help" -f -a "purity" -d 'Scan each core, or the given files, for anything that a pure function cannot do'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand help; and not __fish_seen_subcommand_from new init import-svcomp check purity bugs replay list merge generate help" -f -a "bugs" -d 'Require each planted bug to be caught'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand help; and not __fish_seen_subcommand_from new init import-svcomp check purity bugs replay list merge generate help" -f -a "replay" -d 'Run a saved trace through the real code, printing every state'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand help; and not __fish_seen_subcommand_from new init import-svcomp check purity bugs replay list merge generate help" -f -a "list" -d 'List the cores, checks and bugs that would run'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand help; and not __fish_seen_subcommand_from new init import-svcomp check purity bugs replay list merge generate help" -f -a "merge" -d 'Give one verdict from the JSON of every shard'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand help; and not __fish_seen_subcommand_from new init import-svcomp check purity bugs replay list merge generate help" -f -a "generate" -d 'Print shell completions or the manifest\'s JSON Schema, or write the man pages'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand help; and not __fish_seen_subcommand_from new init import-svcomp check purity bugs replay list merge generate help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand help; and __fish_seen_subcommand_from generate" -f -a "completions" -d 'Print the completion script for a shell'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand help; and __fish_seen_subcommand_from generate" -f -a "man" -d 'Write a man page for each command'
complete -c cargo-cmc -n "__fish_cargo_cmc_using_subcommand help; and __fish_seen_subcommand_from generate" -f -a "schema" -d 'Print the JSON Schema of [package.metadata.cmc]'
