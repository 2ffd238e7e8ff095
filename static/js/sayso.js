// The behaviour that every page has.
import "./copy.js";
import "./dialogs.js";
import "./forms.js";
import "./panels.js";
import "./search.js";
import "./theme.js";
