//! The manual says what the code does.

use std::fs;
use std::path::Path;

use omp_map::ErrorCode;
use omp_map_tests::{Result, minicc, root, run};

fn page(name: &str) -> Result<String> {
    Ok(fs::read_to_string(root().join("docs").join(name))?)
}

#[test]
fn the_error_table_has_every_code_and_no_other() -> Result {
    let text = page("errors.md")?;
    let rows: Vec<_> = text.lines().filter(|line| line.starts_with("| OM")).collect();
    let row = |code: &ErrorCode| format!("| {code} | `{code:?}` | {} |", code.description());
    assert_eq!(rows, ErrorCode::ALL.iter().map(row).collect::<Vec<_>>());
    Ok(())
}

#[test]
fn each_plan_is_that_of_the_program_before_it() -> Result {
    let (text, folder) = (page("lowering.md")?, tempfile::tempdir()?);
    let blocks: Vec<_> = text.split("```").skip(1).step_by(2).collect();
    assert!(!blocks.is_empty());
    for pair in blocks.chunks(2) {
        let source = folder.path().join("example.c");
        fs::write(&source, pair[0].strip_prefix("c\n").expect("a C block"))?;
        let output = run(minicc().args(["--emit", "plan"]).arg(&source))?.success()?.stdout;
        let table = output.lines().skip(1).map_while(|line| line.strip_prefix("  "));
        assert_eq!(table.collect::<Vec<_>>(), pair[1].lines().skip(1).collect::<Vec<_>>());
    }
    Ok(())
}

#[test]
fn every_link_leads_to_a_file() -> Result {
    let pages = fs::read_dir(root().join("docs"))?.map(|entry| Ok(entry?.path()));
    for path in pages.chain([Result::Ok(root().join("README.md"))]) {
        let path = path?;
        if path.extension().is_none_or(|extension| extension != "md") {
            continue;
        }
        let text = fs::read_to_string(&path)?;
        let targets = text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.starts_with("https:")) {
            let linked = path.parent().unwrap_or(Path::new("")).join(target);
            assert!(linked.exists(), "{} links to {target}", path.display());
        }
    }
    Ok(())
}
