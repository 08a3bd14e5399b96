from atrisk.warehouse import create_project


def project_with(files, directory, profile):
    """A new dbt project that holds {"models/a.sql": text}."""
    create_project(directory, profile)
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)
    return directory
