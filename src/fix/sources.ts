import { sep } from 'node:path';
import { fileView, type View } from './text/view.js';
import { templateView } from './yaml/template-view.js';

/** The audited tree, as far as planning an edit needs it. */
export interface Sources {
  /** Throws CannotEdit for a file that `fix` may not change. */
  read: (file: string) => string;
  /** Whether the file is part of a vendored or downloaded chart. */
  isForeign: (file: string) => boolean;
  /** The folder of the chart that the file belongs to. */
  chartFolderOf: (file: string) => string | undefined;
  /** Every file below a folder, through links too. */
  filesIn: (folder: string) => string[];
}

export function viewOf(file: string, sources: Sources): View {
  const chart = sources.chartFolderOf(file);
  const isTemplate = chart !== undefined && file.startsWith(`${chart}${sep}templates${sep}`);
  return (isTemplate ? templateView : fileView)(file, sources.read(file));
}
