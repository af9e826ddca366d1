//! The words that bash makes of KubeRay's line, each traced back to its parameter.

use std::borrow::Cow;

use super::launch::{Line, argument};
use super::params::Piece;
use super::{MAX_WORDS, RayStart, Reader, Source};
use crate::shell::{self, End, Unreadable, Word};

/// How a parameter breaks the command line that KubeRay pastes it into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Damage {
    /// Bash refuses the line, and runs nothing.
    Syntax(Unreadable),
    /// The parameter ends the command or hides what follows, so later parameters are lost.
    Cut,
    Redirection,
}

type Words<'a> = Vec<(Word<'static>, Source<'a>)>;

impl<'a> RayStart<'a> {
    pub(super) fn split(&mut self, mut pieces: Vec<Piece<'a>>, reader: &Reader<'a, '_>) -> Words<'a> {
        if pieces.iter().all(|piece| shell::is_literal(&piece.text)) {
            let word = |text: String| Word { text: text.into(), unknown: None, start: 0 };
            return pieces.into_iter().map(|piece| (word(piece.text), piece.source)).collect();
        }
        for piece in &mut pieces {
            if let Cow::Owned(expanded) = reader.expand(&piece.text, "") {
                piece.text = expanded;
            }
        }
        if self.launch.line == Line::Split {
            let words = pieces
                .iter()
                .flat_map(|piece| piece.text.split_ascii_whitespace().map(|text| (argument(text), piece.source)));
            let words: Words = words.take(MAX_WORDS).collect();
            self.is_complete = words.len() < MAX_WORDS;
            return if self.is_complete { words } else { Vec::new() };
        }
        self.read(&pieces, reader).unwrap_or_else(|| {
            self.is_complete = false;
            Vec::new()
        })
    }

    fn read(&mut self, pieces: &[Piece<'a>], reader: &Reader<'a, '_>) -> Option<Words<'a>> {
        let mut line = "ray ".to_owned();
        let mut starts = Vec::new();
        for piece in pieces {
            starts.push(line.len());
            line.extend([&piece.text, "  "]);
        }
        let piece_at = |position: usize| starts.partition_point(|start| *start <= position).saturating_sub(1);
        // An earlier command may have set any variable.
        let variables = |name: &str| if self.launch.before.is_empty() { reader.variable(name) } else { None };

        let commands = match shell::read(&line, &variables) {
            Ok(commands) => commands,
            Err(Unreadable::NotFollowed) => return None,
            Err(error) => {
                let mut suspects = pieces.iter().filter(|piece| !shell::is_literal(&piece.text));
                let fails_alone = |piece: &&Piece| shell::read(&format!("ray {} x", piece.text), &|_| None).is_err();
                let culprit = suspects.clone().find(fails_alone).or(suspects.next_back())?;
                let damage =
                    if error == Unreadable::OpenHereDocument { Damage::Redirection } else { Damage::Syntax(error) };
                self.damage = Some((culprit.source, damage));
                return None;
            }
        };
        let goes_on = commands.len() > 1;
        let command = commands.into_iter().next()?.into_owned();
        let mut has_word = vec![false; pieces.len()];
        for word in command.words.iter().skip(1) {
            has_word[piece_at(word.start)] = true;
        }
        let is_cut = goes_on || command.end != End::Sequence;
        let lost = has_word.iter().position(|has_word| !has_word).or(is_cut.then_some(pieces.len()));
        self.damage = match (lost, command.redirections.first()) {
            (Some(lost), _) => Some((pieces[lost.saturating_sub(1)].source, Damage::Cut)),
            (None, Some(redirection)) => Some((pieces[piece_at(redirection.start)].source, Damage::Redirection)),
            (None, None) => None,
        };
        self.is_complete = self.damage.is_none();
        let traced = command.words.into_iter().skip(1).map(|word| {
            let source = pieces[piece_at(word.start)].source;
            (word, source)
        });
        Some(traced.collect())
    }
}
