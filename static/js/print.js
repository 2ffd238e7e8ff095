// A button with data-prints opens the browser's print dialog.
import { on } from "./dom.js";

on("click", "[data-prints]", () => print());
