// Lays out the pieces of an inspected object: on one line, in columns, or one to a line.
function layoutPart() {
  const LINE_WIDTH = 80;
  const MAX_COLUMNS = 12;
  // How many levels of objects may share a line.
  const INLINE_LEVELS = 3;

  // Columns that `text` takes on a terminal, roughly.
  function widthOf(text) {
    let width = 0;
    for (let at = 0; at < text.length; at++) {
      const code = text.$codePointAt(at);
      if (code > 0xffff) at++;
      const isWide = (code >= 0x1100 && code < 0x1160) || (code >= 0x2e80 && code < 0xa4d0) || (code >= 0xac00 && code < 0xd7a4)
        || (code >= 0xf900 && code < 0xfb00) || (code >= 0xff01 && code < 0xff61) || (code >= 0x1f300 && code < 0x3fffe);
      width += isWide ? 2 : code >= 0x300 && code < 0x370 ? 0 : 1;
    }
    return width;
  }

  // Gives rows of `count` short elements, about as wide as they are high; any other pieces follow.
  function inColumns(pieces, count, indent, alignsRight) {
    const widths = pieces.$slice(0, count).$map(widthOf);
    const total = widths.$reduce((sum, width) => sum + width + 2, 0);
    const widest = widths.$reduce((most, width) => Math.max(most, width), 0) + 2;
    if (3 * widest + indent >= LINE_WIDTH || (total / widest <= 5 && widest > 8)) return pieces;
    const typical = Math.max(widest - 3 - Math.sqrt(widest - total / pieces.length), 1);
    const square = Math.round(Math.sqrt(2.5 * typical * count) / typical);
    const columns = Math.min(square, Math.floor((LINE_WIDTH - indent) / widest), MAX_COLUMNS);
    if (columns <= 1) return pieces;

    const columnWidths = [];
    widths.$forEach((width, at) => { columnWidths[at % columns] = Math.max(columnWidths[at % columns] ?? 0, width); });
    const rows = [];
    for (let start = 0; start < count; start += columns) {
      const cells = pieces.$slice(start, Math.min(start + columns, count)).$map((piece, column, row) => {
        const padding = " ".$repeat(columnWidths[column] - widths[start + column]);
        if (column === row.length - 1) return alignsRight ? padding + piece : piece;
        return alignsRight ? `${padding}${piece}, ` : `${piece}, ${padding}`;
      });
      rows.$push(cells.$join(""));
    }
    return rows.$concat(pieces.$slice(count));
  }

  // `head` ends with the opening bracket. `levels` counts the levels of objects in the last piece.
  function enclose(head, pieces, closer, indent, levels) {
    const width = pieces.$reduce((sum, piece) => sum + piece.length + 2, indent + head.length + 10);
    const fits = levels < INLINE_LEVELS && width <= LINE_WIDTH;
    if (fits && !head.$includes("\n") && !pieces.$some((piece) => piece.$includes("\n"))) return `${head} ${pieces.$join(", ")} ${closer}`;
    const margin = `\n${" ".$repeat(indent)}`;
    return `${head}${margin}  ${pieces.$join(`,${margin}  `)}${margin}${closer}`;
  }

  // Draws rows of cells, of which the first is the heading.
  function table(rows) {
    const widths = rows[0].$map((_, column) => rows.$reduce((most, row) => Math.max(most, widthOf(row[column])), 0));
    const rule = (left, middle, right) => left + widths.$map((width) => "─".$repeat(width + 2)).$join(middle) + right;
    const line = (row) => `│ ${row.$map((cell, column) => cell + " ".$repeat(widths[column] - widthOf(cell))).$join(" │ ")} │`;
    return [rule("┌", "┬", "┐"), line(rows[0]), rule("├", "┼", "┤")].$concat(rows.$slice(1).$map(line)).$concat([rule("└", "┴", "┘")]).$join("\n");
  }

  return { LINE_WIDTH, inColumns, enclose, table };
}
