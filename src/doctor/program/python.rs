//! Python's search path, worked out from where it is installed, since the doctor runs nothing.

use std::path::{Path, PathBuf};

use crate::host::{Platform, files};

/// Too many folders do no harm here; too few would make a module seem to be missing.
pub fn folders(program: &Path, home: &Path) -> Option<Vec<PathBuf>> {
    let real =
        dunce::canonicalize(program).ok().filter(|_| Platform::CURRENT == Platform::Linux)?;
    let (version, prefix) = (files::name(&real), real.parent()?.parent()?);
    let libraries = |prefix: &Path| ["lib", "lib64"].map(|lib| prefix.join(lib).join(version));
    // A version manager's shim has no library beside it.
    let standard = libraries(prefix).into_iter().find(|folder| folder.join("os.py").exists())?;
    let environment = program.parent()?.parent()?;
    let prefixes = [environment, prefix, &prefix.join("local"), &home.join(".local")];
    let all = prefixes.into_iter().flat_map(libraries).chain([prefix.join("lib/python3")]);
    let sites = all.flat_map(|lib| ["site-packages", "dist-packages"].map(|site| lib.join(site)));
    let mut folders = vec![standard.join("lib-dynload"), standard];
    for site in sites.filter(|site| site.is_dir()) {
        for entry in files::entries(&site).iter().filter(|entry| files::extension(entry) == "pth") {
            let text = files::text(entry)?;
            // An editable install may find its modules by running code.
            (!text.contains("editable")).then_some(())?;
            folders.extend(text.lines().map(|line| site.join(line)).filter(|path| path.is_dir()));
        }
        folders.push(site);
    }
    Some(folders)
}
