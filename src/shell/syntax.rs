//! The syntax tree, reduced to what the guards, the doctor and `if` rules ask about.

use std::ops::Range;
use std::sync::Arc;

#[derive(Debug)]
pub enum Node {
    /// Also `[[ … ]]` and `(( … ))`, with the opening bracket as the first word.
    Command(Command),
    Pipeline(Vec<Node>),
    List(Vec<Item>),
    Not(Box<Node>),
    If {
        condition: Box<Node>,
        then: Box<Node>,
        otherwise: Option<Box<Node>>,
    },
    Loop {
        condition: Box<Node>,
        body: Box<Node>,
    },
    For {
        name: String,
        words: Vec<Arc<Word>>,
        body: Box<Node>,
    },
    Case {
        subject: Arc<Word>,
        arms: Vec<Node>,
    },
    Function {
        name: String,
        body: Arc<Node>,
    },
    Subshell(Box<Node>),
    Group(Box<Node>),
    Redirected {
        body: Box<Node>,
        redirects: Vec<Redirect>,
    },
}

#[derive(Debug)]
pub struct Item {
    /// How this item depends on the one before it.
    pub join: Join,
    pub node: Node,
    pub background: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Join {
    Then,
    And,
    Or,
}

#[derive(Debug, Default)]
pub struct Command {
    /// Words of the form `NAME=value` before the program.
    pub assignments: Vec<Arc<Word>>,
    pub words: Vec<Arc<Word>>,
    pub redirects: Vec<Redirect>,
    pub at: Range<usize>,
}

#[derive(Debug)]
pub struct Redirect {
    /// As written: `>`, `>>`, `<`, `&>`, `<<<` and so on. A here-document has `<<`.
    pub operator: String,
    pub descriptor: Option<i32>,
    /// For a here-document, its body.
    pub target: Arc<Word>,
}

#[derive(Debug)]
pub struct Word {
    /// The word as written; for a here-document, its delimiter.
    pub raw: String,
    pub parts: Vec<Part>,
    /// Byte range in the parsed text. Inside a substitution it is the range of the outermost word.
    pub at: Range<usize>,
}

#[derive(Debug)]
pub enum Part {
    Text {
        text: String,
        quoted: bool,
    },
    Variable {
        name: String,
        operator: Option<String>,
        argument: Vec<Part>,
        quoted: bool,
    },
    Substitution {
        body: Node,
        quoted: bool,
    },
    Process(Node),
    /// The alternatives of `{a,b}`, each as written.
    Braces(Vec<String>),
    /// Arithmetic, lengths and the like: some text that is not known.
    Opaque,
}

impl Word {
    /// The word's value, if it has no expansion.
    pub fn literal(&self) -> Option<String> {
        let text = |part: &'_ Part| match part {
            Part::Text { text, .. } => Some(text.clone()),
            _ => None,
        };
        self.parts.iter().map(text).collect()
    }
}

impl Node {
    /// Visits this node and every one below it, substitutions included, in the order written.
    pub fn visit<'a>(&'a self, see: &mut dyn FnMut(&'a Node)) {
        see(self);
        for word in self.words() {
            visit_parts(&word.parts, see);
        }
        match self {
            Node::Command(_) => {}
            Node::Pipeline(nodes) | Node::Case { arms: nodes, .. } => {
                nodes.iter().for_each(|node| node.visit(see))
            }
            Node::List(items) => items.iter().for_each(|item| item.node.visit(see)),
            Node::If { condition, then, otherwise } => {
                [condition, then].into_iter().chain(otherwise).for_each(|node| node.visit(see));
            }
            Node::Loop { condition, body } => {
                [condition, body].iter().for_each(|node| node.visit(see))
            }
            Node::Function { body, .. } => body.visit(see),
            Node::Not(body)
            | Node::Subshell(body)
            | Node::Group(body)
            | Node::For { body, .. }
            | Node::Redirected { body, .. } => body.visit(see),
        }
    }

    /// The words that belong to this node itself.
    pub fn words(&self) -> impl Iterator<Item = &Arc<Word>> {
        let (assignments, words): (&[_], &[_]) = match self {
            Node::Command(command) => (&command.assignments, &command.words),
            Node::For { words, .. } => (&[], words),
            Node::Case { subject, .. } => (&[], std::slice::from_ref(subject)),
            _ => (&[], &[]),
        };
        assignments
            .iter()
            .chain(words)
            .chain(self.redirects().iter().map(|redirect| &redirect.target))
    }

    pub fn redirects(&self) -> &[Redirect] {
        match self {
            Node::Command(Command { redirects, .. }) | Node::Redirected { redirects, .. } => {
                redirects
            }
            _ => &[],
        }
    }

    /// Every simple command, in the order written.
    pub fn commands(&self) -> Vec<&Command> {
        let mut commands = Vec::new();
        self.visit(&mut |node| {
            if let Node::Command(command) = node {
                commands.push(command);
            }
        });
        commands
    }
}

fn visit_parts<'a>(parts: &'a [Part], see: &mut dyn FnMut(&'a Node)) {
    for part in parts {
        match part {
            Part::Substitution { body, .. } | Part::Process(body) => body.visit(see),
            Part::Variable { argument, .. } => visit_parts(argument, see),
            _ => {}
        }
    }
}
