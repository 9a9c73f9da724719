include!(concat!(env!("OUT_DIR"), "/model.rs"));
