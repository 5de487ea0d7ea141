//! The manual keeps up with the product.

use std::path::PathBuf;

use tidemark_tests::{Process, repository, tidemark};

/// `command` and all below it, each with the long flags that its help lists.
fn commands_below(command: &str) -> Vec<(String, Vec<String>)> {
    let help = Process::spawn(&mut tidemark(&format!("{command} --help"))).wait().succeeds().stdout;
    let flag_lines = help.lines().map(str::trim).filter(|line| line.starts_with('-'));
    let flags = flag_lines.filter_map(|line| line.split([' ', '[']).find(|word| word.starts_with("--")));
    let mut found = vec![(command.to_owned(), flags.map(String::from).collect())];
    let listed =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    for name in listed.filter_map(|line| line.split(' ').nth(2)).filter(|name| !["", "help"].contains(name)) {
        found.extend(commands_below(format!("{command} {name}").trim()));
    }
    found
}

#[test]
fn the_reference_has_every_command_and_flag() {
    let reference = fs_err::read_to_string(repository().join("docs/commands.md")).unwrap();
    let is_listed = |name: &str| ['`', ' '].iter().any(|end| reference.contains(&format!("`{name}{end}")));
    let commands = commands_below("");
    assert!(commands.iter().any(|(name, flags)| name == "seed upload" && flags.contains(&"--note".into())));
    for (command, flags) in commands {
        for name in flags.iter().chain([&command]).filter(|name| !name.is_empty()) {
            assert!(is_listed(name), "docs/commands.md lacks `{name}`, of `tidemark {command}`");
        }
    }
}

fn pages() -> Vec<PathBuf> {
    let files = [repository(), &repository().join("docs")].map(|folder| fs_err::read_dir(folder).unwrap());
    let paths = files.into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect()
}

fn has_heading(text: &str, anchor: &str) -> bool {
    let headings = text.lines().filter(|line| line.starts_with('#'));
    let slug = |line: &str| {
        line.trim_start_matches(['#', ' '])
            .to_lowercase()
            .replace(' ', "-")
            .replace(['`', '.', ',', '\''], "")
    };
    headings.map(slug).any(|slug| slug == anchor)
}

#[test]
fn every_link_leads_somewhere() {
    for page in pages() {
        let text = fs_err::read_to_string(&page).unwrap();
        let prose = text.split("```").step_by(2);
        let links =
            prose.flat_map(|part| part.split("](").skip(1)).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let is_found = target.exists()
                && (anchor.is_empty() || has_heading(&fs_err::read_to_string(&target).unwrap(), anchor));
            assert!(is_found, "{} links to {link}", page.display());
        }
    }
}
