//! The attributes `#[fewest::mcdc]` and `#[fewest::symbolic]`. Use them through the crate `fewest`.
//!
//! A function is rewritten in two passes. `decisions` makes it record its conditions, and `twin` adds the code that
//! follows symbolic values beside the plain ones.

mod decisions;
mod items;
mod syntax;
mod twin;

use proc_macro::TokenStream;
use quote::ToTokens;
use syn::{Error, Ident};

use self::items::{Passes, Rewriter};

/// Records the decisions of a function, an `impl` block, a trait or an inline module, for MC/DC.
///
/// Conditions in `if`, `while`, `let ... else`, match guards and Boolean expressions count. They are evaluated as
/// before: in order, once, and only where short-circuiting allows. Each function also gets a symbolic twin, unless the
/// attribute is written `#[fewest::mcdc(concrete)]`.
#[proc_macro_attribute]
pub fn mcdc(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let passes = match syn::parse::<Option<Ident>>(arguments.clone()) {
        Ok(None) => Ok(Passes::Both),
        Ok(Some(word)) if word == "concrete" => Ok(Passes::Decisions),
        _ => Err(misplaced(arguments, "the only argument of `#[fewest::mcdc]` is `concrete`")),
    };
    expand(passes, item)
}

/// Lets symbolic choices flow from a test, or its helpers, into the functions that it calls. It records no decisions.
#[proc_macro_attribute]
pub fn symbolic(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let refusal = |arguments| Err(misplaced(arguments, "`#[fewest::symbolic]` takes no arguments"));
    expand(if arguments.is_empty() { Ok(Passes::Twin) } else { refusal(arguments) }, item)
}

fn misplaced(tokens: TokenStream, message: &str) -> Error {
    Error::new_spanned(proc_macro2::TokenStream::from(tokens), message)
}

/// After a mistake the item stays as it was, so that no further errors follow from it.
fn expand(passes: syn::Result<Passes>, item: TokenStream) -> TokenStream {
    let rewritten = passes.and_then(|passes| Rewriter::rewrite(passes, syn::parse(item.clone())?));
    match rewritten {
        Ok(item) => item.into_token_stream().into(),
        Err(error) => TokenStream::from_iter([error.into_compile_error().into(), item]),
    }
}
