// Streamlit names an upload by its webkitRelativePath, which a browser leaves empty for the files
// of a dropped folder. Streamlit's own drop zone has noted their place, as relativePath.
Object.defineProperty(File.prototype, "webkitRelativePath", {
  configurable: true,
  get() {
    return this.relativePath?.replace(/^\.?\//, "") ?? "";
  },
});
