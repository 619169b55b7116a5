//! Turns rable's tree into ours.

use std::ops::Range;
use std::sync::Arc;

use rable::{ListOperator, NodeKind as Kind};

use super::{DEPTH_LIMIT, ParseError};
use crate::shell::syntax::{Command, Item, Join, Node, Part, Redirect, Word};

pub(super) type Lowered<T> = Result<T, ParseError>;

pub(super) struct Lowering {
    /// The byte offset of each character, which is what rable counts; empty for ASCII text.
    offsets: Vec<usize>,
    length: usize,
    /// The outermost word around the substitution being lowered, whose own spans mean nothing.
    pub enclosing: Option<Range<usize>>,
    depth: usize,
}

pub(super) fn lower(text: &str) -> Lowered<Node> {
    let offsets =
        if text.is_ascii() { Vec::new() } else { text.char_indices().map(|c| c.0).collect() };
    Lowering { offsets, length: text.len(), enclosing: None, depth: 0 }.script(text)
}

impl Lowering {
    pub fn script(&mut self, text: &str) -> Lowered<Node> {
        let syntax_error = |error: rable::RableError| ParseError::Syntax {
            message: error.message().replace("Eof", "the end").to_lowercase(),
            at: self.range(&rable::Span::new(error.pos(), error.pos())).start,
        };
        let nodes = rable::parse(text, true).map_err(syntax_error)?;
        let item = |node| Ok(Item { join: Join::Then, node: self.node(node)?, background: false });
        nodes.iter().map(item).collect::<Lowered<_>>().map(Node::List)
    }

    pub fn range(&self, span: &rable::Span) -> Range<usize> {
        let byte = |at: usize| match self.offsets.get(at) {
            Some(offset) => *offset,
            None if self.offsets.is_empty() => at.min(self.length),
            None => self.length,
        };
        self.enclosing.clone().unwrap_or_else(|| byte(span.start)..byte(span.end.max(span.start)))
    }

    pub fn nested<T>(&mut self, lower: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        if self.depth == DEPTH_LIMIT {
            return Err(ParseError::TooComplex);
        }
        self.depth += 1;
        let lowered = lower(self);
        self.depth -= 1;
        lowered
    }

    fn boxed(&mut self, node: &rable::Node) -> Lowered<Box<Node>> {
        self.node(node).map(Box::new)
    }

    pub fn node(&mut self, node: &rable::Node) -> Lowered<Node> {
        self.nested(|this| {
            let (body, redirects) = this.construct(node)?;
            if redirects.is_empty() {
                return Ok(body);
            }
            let redirects = this.redirects(redirects)?;
            Ok(match body {
                Node::Command(command) => Node::Command(Command { redirects, ..command }),
                body => Node::Redirected { body: Box::new(body), redirects },
            })
        })
    }

    fn construct<'n>(&mut self, node: &'n rable::Node) -> Lowered<(Node, &'n [rable::Node])> {
        let at = self.range(&node.span);
        let bracketed = |bracket: &str, rest: Vec<Arc<Word>>| {
            let words = [plain_word(bracket, at.clone())].into_iter().chain(rest).collect();
            Node::Command(Command { words, at: at.clone(), ..Command::default() })
        };
        Ok(match &node.kind {
            Kind::Command { assignments, words, redirects } => {
                let (assignments, words) = (self.words(assignments)?, self.words(words)?);
                (
                    Node::Command(Command { assignments, words, redirects: Vec::new(), at }),
                    redirects,
                )
            }
            Kind::Pipeline { commands, .. } => (
                Node::Pipeline(
                    commands.iter().map(|node| self.node(node)).collect::<Lowered<_>>()?,
                ),
                &[],
            ),
            Kind::List { items } => (Node::List(self.items(items)?), &[]),
            Kind::If { condition, then_body, else_body, redirects } => {
                let (condition, then) = (self.boxed(condition)?, self.boxed(then_body)?);
                let otherwise = else_body.as_deref().map(|node| self.boxed(node)).transpose()?;
                (Node::If { condition, then, otherwise }, redirects)
            }
            Kind::While { condition, body, redirects }
            | Kind::Until { condition, body, redirects } => (
                Node::Loop { condition: self.boxed(condition)?, body: self.boxed(body)? },
                redirects,
            ),
            Kind::For { var, words, body, redirects }
            | Kind::Select { var, words, body, redirects } => {
                let words = self.words(words.as_deref().unwrap_or_default())?;
                (Node::For { name: var.clone(), words, body: self.boxed(body)? }, redirects)
            }
            Kind::ForArith { init, body, redirects, .. } => {
                let condition = Box::new(bracketed("((", vec![plain_word(init, at.clone())]));
                (Node::Loop { condition, body: self.boxed(body)? }, redirects)
            }
            Kind::Case { word, patterns, redirects } => {
                let bodies = patterns.iter().filter_map(|arm| arm.body.as_ref());
                let arms = bodies.map(|body| self.node(body)).collect::<Lowered<_>>()?;
                (Node::Case { subject: self.word(word, &at)?, arms }, redirects)
            }
            Kind::Function { name, body } => {
                (Node::Function { name: name.clone(), body: Arc::new(self.node(body)?) }, &[])
            }
            Kind::Subshell { body, redirects } => (Node::Subshell(self.boxed(body)?), redirects),
            Kind::BraceGroup { body, redirects } => (Node::Group(self.boxed(body)?), redirects),
            Kind::Coproc { command, .. } => (Node::Subshell(self.boxed(command)?), &[]),
            Kind::Negation { pipeline } => (Node::Not(self.boxed(pipeline)?), &[]),
            Kind::Time { pipeline, .. } => (self.node(pipeline)?, &[]),
            Kind::ConditionalExpr { body, redirects } => {
                (bracketed("[[", self.test_words(body, &at)?), redirects)
            }
            Kind::ArithmeticCommand { raw_content, redirects, .. } => {
                (bracketed("((", vec![plain_word(raw_content, at.clone())]), redirects)
            }
            _ => (Node::List(Vec::new()), &[]),
        })
    }

    /// rable nests `a && b && c` to the left; a long chain must not count as deep nesting.
    fn items(&mut self, mut items: &[rable::ListItem]) -> Lowered<Vec<Item>> {
        let mut levels = Vec::new();
        while let [first, ..] = items
            && let Kind::List { items: inner } = &first.command.kind
        {
            levels.push(items);
            items = inner;
        }
        let mut lowered: Vec<Item> = Vec::new();
        let mut join = Join::Then;
        for (depth, level) in [items].into_iter().chain(levels.into_iter().rev()).enumerate() {
            for (index, item) in level.iter().enumerate() {
                if depth == 0 || index > 0 {
                    lowered.push(Item { join, node: self.node(&item.command)?, background: false });
                }
                if let (Some(ListOperator::Background), Some(last)) =
                    (item.operator, lowered.last_mut())
                {
                    last.background = true;
                }
                join = match item.operator {
                    Some(ListOperator::And) => Join::And,
                    Some(ListOperator::Or) => Join::Or,
                    _ => Join::Then,
                };
            }
        }
        Ok(lowered)
    }

    fn test_words(&mut self, test: &rable::Node, at: &Range<usize>) -> Lowered<Vec<Arc<Word>>> {
        let (mut words, mut pending) = (Vec::new(), vec![test]);
        while let Some(node) = pending.pop() {
            match &node.kind {
                Kind::UnaryTest { op, operand } => {
                    words.push(plain_word(op, at.clone()));
                    pending.push(operand);
                }
                Kind::BinaryTest { left, right, .. }
                | Kind::CondAnd { left, right }
                | Kind::CondOr { left, right } => {
                    pending.extend([&**right, &**left]);
                }
                Kind::CondNot { operand: inner } | Kind::CondParen { inner } => pending.push(inner),
                _ => words.push(self.word(node, at)?),
            }
        }
        Ok(words)
    }

    fn words(&mut self, words: &[rable::Node]) -> Lowered<Vec<Arc<Word>>> {
        words.iter().map(|word| self.word(word, &(0..0))).collect()
    }

    fn redirects(&mut self, redirects: &[rable::Node]) -> Lowered<Vec<Redirect>> {
        let mut lowered = Vec::new();
        for redirect in redirects {
            let at = self.range(&redirect.span);
            let (operator, descriptor, target) = match &redirect.kind {
                Kind::Redirect { op, target, fd, .. } => (op.clone(), *fd, self.word(target, &at)?),
                Kind::HereDoc { content, quoted, fd, delimiter, .. } => {
                    let parts = match quoted {
                        true => vec![Part::Text { text: content.clone(), quoted: true }],
                        false => self.within(&at, |this| this.expanding_text(content))?,
                    };
                    let raw = if *quoted { format!("'{delimiter}'") } else { delimiter.clone() };
                    ("<<".into(), *fd, Arc::new(Word { raw, parts, at }))
                }
                _ => continue,
            };
            lowered.push(Redirect {
                operator,
                descriptor: (descriptor >= 0).then_some(descriptor),
                target,
            });
        }
        Ok(lowered)
    }
}

fn plain_word(text: &str, at: Range<usize>) -> Arc<Word> {
    Arc::new(Word {
        raw: text.into(),
        parts: vec![Part::Text { text: text.into(), quoted: true }],
        at,
    })
}
