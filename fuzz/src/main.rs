//! Built by cargo-fuzz, this fuzzes the target that `CMC_FUZZ` names. Otherwise it writes each
//! target's samples under the folder that it is given, and lists the targets.
#![cfg_attr(fuzzing, no_main)]

#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(|input: &[u8]| cmc_fuzz::fuzz(input));

#[cfg(not(fuzzing))]
fn main() -> std::io::Result<()> {
    let corpus = std::env::args_os().nth(1).expect("give a folder");
    for target in cmc_fuzz::TARGETS {
        let folder = std::path::Path::new(&corpus).join(target.name);
        std::fs::create_dir_all(&folder)?;
        for (number, sample) in (target.samples)().iter().enumerate() {
            std::fs::write(folder.join(format!("sample-{number}")), sample)?;
        }
        println!("{}", target.name);
    }
    Ok(())
}
