/**
 * Returns the click handler of a row that opens something. A click that ends a selection of text,
 * or is on a control, is not for the row.
 * @param {() => void} open
 */
export const onRowClick = (open) => (/** @type {Event} */ event) => {
  if (!String(getSelection()) && !(/** @type {Element} */ (event.target).closest("a, button"))) open();
};
