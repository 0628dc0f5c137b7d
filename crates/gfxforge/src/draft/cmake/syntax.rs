//! The text of a CMake file, as a list of commands.

pub(super) struct Command {
    /// In lower case.
    pub name: String,
    pub arguments: Vec<Argument>,
    /// For a command that opens a block: the index of the `elseif`, `else` or `end…` that closes it.
    pub closer: usize,
}

/// As written. The parentheses of a condition are arguments too.
pub(super) struct Argument {
    pub text: String,
    pub quoting: Quoting,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quoting {
    Bare,
    Quotes,
    Brackets,
}

/// Makes what it can of any text: CMake itself reports mistakes.
pub(super) fn parse(text: &str) -> Vec<Command> {
    let mut commands = Vec::new();
    let (mut rest, mut depth, mut words) = (text, 0usize, Vec::<Argument>::new());
    while let Some(first) = rest.chars().next() {
        let after = &rest[first.len_utf8()..];
        let mut add = |text: &str, quoting| words.push(Argument { text: text.to_owned(), quoting });
        if first.is_whitespace() {
            rest = after;
        } else if first == '#' {
            rest = in_brackets(after).or_else(|| after.split_once('\n')).unwrap_or_default().1;
        } else if let Some((inside, more)) = in_brackets(rest) {
            add(inside, Quoting::Brackets);
            rest = more;
        } else if first == '"' {
            let (inside, more) = after.split_at(length_until(after, |c| c == '"'));
            add(inside, Quoting::Quotes);
            rest = more.get(1..).unwrap_or_default();
        } else if first == '(' && depth == 0 {
            words.drain(..words.len().saturating_sub(1));
            (depth, rest) = (1, after);
        } else if first == ')' && depth <= 1 {
            let mut words = std::mem::take(&mut words).into_iter();
            if let Some(name) = words.next().map(|word| word.text.to_lowercase()) {
                commands.push(Command { name, arguments: words.collect(), closer: 0 });
            }
            (depth, rest) = (0, after);
        } else if first == '(' || first == ')' {
            add(&rest[..1], Quoting::Bare);
            (depth, rest) = (if first == '(' { depth + 1 } else { depth - 1 }, after);
        } else {
            let ends = |c: char| c.is_whitespace() || "()#\"".contains(c);
            let (word, more) = rest.split_at(length_until(rest, ends));
            add(word, Quoting::Bare);
            rest = more;
        }
    }
    pair_blocks(&mut commands);
    commands
}

/// Splits `[==[inside]==]rest`.
fn in_brackets(text: &str) -> Option<(&str, &str)> {
    let opened = text.strip_prefix('[')?;
    let signs = &opened[..opened.len() - opened.trim_start_matches('=').len()];
    let inside = opened[signs.len()..].strip_prefix('[')?;
    Some(inside.split_once(&format!("]{signs}]")).unwrap_or((inside, "")))
}

fn length_until(text: &str, ends: impl Fn(char) -> bool) -> usize {
    let mut chars = text.char_indices();
    while let Some((at, c)) = chars.next() {
        if c == '\\' {
            chars.next();
        } else if ends(c) {
            return at;
        }
    }
    text.len()
}

fn pair_blocks(commands: &mut [Command]) {
    let mut open: Vec<usize> = Vec::new();
    for index in 0..commands.len() {
        let (closes, opens) = match commands[index].name.as_str() {
            "if" | "foreach" | "while" | "function" | "macro" => (false, true),
            "elseif" | "else" => (true, true),
            "endif" | "endforeach" | "endwhile" | "endfunction" | "endmacro" => (true, false),
            _ => continue,
        };
        if closes && let Some(opener) = open.pop() {
            commands[opener].closer = index;
        }
        commands[index].closer = commands.len();
        open.extend(opens.then_some(index));
    }
}
