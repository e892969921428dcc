import { readFileSync } from 'node:fs';
import path from 'node:path';
import { parse } from 'yaml';
import { PACKAGE_ROOT } from '#platform/settings';

export const fromRoot = (file: string): string => path.join(PACKAGE_ROOT, file);
export const textOf = (file: string): string => readFileSync(fromRoot(file), 'utf8');

const { groups } = parse(textOf('tools/prometheus/alerts.yml')) as {
  groups: { rules: { alert: string; expr: string }[] }[];
};
export const RULES = groups.flatMap(({ rules }) => rules);

const { panels } = JSON.parse(textOf('tools/grafana/operations.json')) as { panels: { targets: { expr: string }[] }[] };
export const PANEL_QUERIES = panels.flatMap(({ targets }) => targets.map(({ expr }) => expr));
