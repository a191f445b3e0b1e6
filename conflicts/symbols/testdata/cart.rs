#![allow(unused)]
use std::collections::{HashMap, HashSet};

pub(crate) const LIMIT: Limit = Limit { items: 10 };
static mut COUNT: u32 = 0;

/// A cart.
#[derive(Debug)]
pub struct Cart<'a, T> {
    #[serde(skip)]
    pub items: HashMap<&'a str, T>,
}

enum Unit { Piece, Gram }

pub trait Priced {
    type Money;
    fn price(&self) -> u32;
}

impl<'a, T> Priced for Cart<'a, T> where T: Clone {
    fn price(&self) -> u32 {
        BODY('{', r#"quote " and }"#); /* a /* nested */ } */
        0
    }

    pub const fn iter(&self) -> impl Iterator<Item = u8> {
        "text".bytes()
    }
}

macro_rules! cents { () => { 0 }; }

mod tests {
    fn empty() {}
}
