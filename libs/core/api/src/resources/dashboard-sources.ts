// The console reads panels with these too, so they need no schema.
import type { Path } from './kind.js';

/** A panel shows this many devices at most. Their ids travel in a URL. */
export const MAX_PANEL_DEVICES = 200;

/** This is one column that a panel shows. */
export interface PanelSource {
  readonly field: string;
  readonly label?: string | undefined;
  readonly devices?: 'all' | string[] | undefined;
  readonly filter?: string | undefined;
  readonly by?: string[] | undefined;
  readonly axis?: 'left' | 'right' | undefined;
}

type Written = string | PanelSource;

export interface PlacedSource extends PanelSource {
  readonly definition: string;
  readonly column: string;
  /** It leads from the panel to where the source is written. */
  readonly path: Path;
}

/** Neither a definition's name nor a column's has a dot. */
export function partsOfField(field: string): { definition: string; column: string } {
  const [definition = '', column = ''] = field.split('.');
  return { definition, column };
}

/** Lists what a panel shows, however briefly that is written. */
export function sourcesOf(panel: { readonly type: string; readonly of?: Written | Written[] }): PlacedSource[] {
  if (!panel.of) return [];
  return [panel.of].flat().map((given, index) => {
    const source = typeof given === 'string' ? { field: given } : given;
    return { ...source, ...partsOfField(source.field), path: Array.isArray(panel.of) ? ['of', index] : ['of'] };
  });
}
