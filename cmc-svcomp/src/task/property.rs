//! Property files, told apart by what they say: some called `unreach-call` are about another function.

use crate::words::words;

words! {
    /// A property that a law implies.
    Property {
        /// `reach_error` is never called.
        UnreachCall = "unreach-call",
        /// No invalid free or dereference. Lost blocks are not covered.
        ValidMemsafety = "valid-memsafety",
        /// No signed overflow.
        NoOverflow = "no-overflow",
        /// No heap block is live at the end.
        ValidMemcleanup = "valid-memcleanup",
    }
}

impl Property {
    /// The property that a `.prp` file states, or why no law implies it.
    pub(crate) fn classify(text: &str) -> Result<Self, String> {
        let mut found = None;
        let mut lost_blocks = false;
        for line in crate::files::lines(text)
            .map(|line| line.split_whitespace().collect::<String>())
            .filter(|line| !line.is_empty())
        {
            if line.starts_with("COVER(") {
                return Err("is a coverage goal".to_owned());
            }
            let formula = line
                .strip_prefix("CHECK(init(main()),LTL(")
                .and_then(|rest| rest.strip_suffix("))"));
            let property = match formula.ok_or("is not a CHECK that starts at main()")? {
                "G!call(reach_error())" | "G!call(__VERIFIER_error())" => Self::UnreachCall,
                "Gvalid-free" | "Gvalid-deref" => Self::ValidMemsafety,
                "G!overflow" => Self::NoOverflow,
                "Gvalid-memcleanup" => Self::ValidMemcleanup,
                "Gvalid-memtrack" => {
                    lost_blocks = true;
                    continue;
                }
                other => {
                    return Err(
                        match other
                            .strip_prefix("G!call(")
                            .and_then(|call| call.strip_suffix(')'))
                        {
                            Some(function) => format!("is about {function}, not reach_error()"),
                            None => "is not implied by a law".to_owned(),
                        },
                    );
                }
            };
            if found
                .replace(property)
                .is_some_and(|earlier| earlier != property)
            {
                return Err("mixes several properties, so its verdict belongs to none".to_owned());
            }
        }
        match found {
            Some(property) if !lost_blocks || property == Self::ValidMemsafety => Ok(property),
            _ if lost_blocks => Err("is about lost blocks, which a law does not cover".to_owned()),
            _ => Err("is empty".to_owned()),
        }
    }
}

/// The functions whose call is the violation of unreach-call.
pub(crate) const ERROR_FUNCTIONS: [&str; 2] = ["reach_error", "__VERIFIER_error"];
