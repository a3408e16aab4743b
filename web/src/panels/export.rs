//! Export and import.

use quotapace_core::{Settings, SettingsError};
use quotapace_planner::export::Format;
use web_sys::{Event, File};

use super::segments::Segments;
use crate::browser::{El, Inbox, files, listen};
use crate::state::{Model, Msg};

pub struct Export {
    formats: Segments<Format>,
    lane: El,
    follow: El,
    notes: El,
    stale: El,
    code: El,
    copy: El,
    import_report: El,
}

impl Export {
    pub fn new(inbox: &Inbox) -> Self {
        let pasted = El::get("#import-text");
        El::get("#import-pasted")
            .on("click", inbox, move |_: Event| Some(Msg::Import(pasted.input().value())));
        let (picker, sender) = (El::get("#import-file"), inbox.clone());
        listen(&picker.clone(), "change", move |_: Event| {
            open(files::chosen(&picker), sender.clone())
        });
        let title = |format: Format| format.title().into();
        Self {
            formats: Segments::new("#formats", Format::ALL, title, Msg::ExportFormat, inbox),
            lane: El::get("#export-lane"),
            follow: El::get("[data-action=export-winner]"),
            notes: El::get("#export-notes"),
            stale: El::get("#export-stale"),
            code: El::get("#export"),
            copy: El::get("#copy-export"),
            import_report: El::get("#import-report"),
        }
    }

    pub fn render(&self, model: &Model) {
        let (format, export) = (model.export_format, model.export(model.export_format));
        self.formats.select(format);
        self.lane.set_text(&export.label);
        self.lane.set_attr("data-lane", export.lane);
        self.follow.show(!model.form.setup().exports_winner);
        self.show_code(&export.text());
        self.copy.set_text(&match format {
            Format::Proxy => "Copy the commands".into(),
            _ => format!("Copy {}", format.title()),
        });
        self.notes.set_lines(&export.notes());
        let rows = model.events.rows(model.form.setup());
        self.stale.show(model.form.has_errors() || rows.iter().any(|(_, error)| error.is_some()));
        self.import_report.set_lines(&model.import_report.lines);
        self.import_report.set_class("problem", model.import_report.failed);
    }

    fn show_code(&self, code: &str) {
        if self.code.text_content().as_deref() != Some(code) {
            self.code.clear();
            for line in code.split_inclusive('\n') {
                let is_comment = line.trim_start().starts_with(['#', '/']);
                self.code.add_text("span", line).set_class("muted", is_comment);
            }
        }
    }
}

pub fn open(file: Option<File>, inbox: Inbox) {
    let Some(file) = file else { return };
    if file.size() > Settings::MAX_BYTES as f64 {
        return inbox.send(Msg::Imported(Err(SettingsError::TooLarge.to_string())));
    }
    files::read_text(&file, move |text| {
        inbox.send(text.map_or_else(|cause| Msg::Imported(Err(cause)), Msg::Import))
    });
}
