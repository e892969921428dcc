import { NavLink } from '@mantine/core';
import { Folder, Table2 } from 'lucide-react';
import { Link } from 'react-router';
import { page } from '../../paths';

interface Entry {
  readonly name: string;
  /** They lie below this folder. */
  readonly folders: readonly string[];
}

interface FolderTreeProps {
  readonly label: string;
  readonly entries: readonly Entry[];
  readonly open: string | undefined;
}

export function FolderTree({ label, entries, open }: FolderTreeProps) {
  const subfolders = [...new Set(entries.flatMap(({ folders }) => folders.slice(0, 1)))].sort();
  const within = (folder: string) =>
    entries
      .filter(({ folders }) => folders[0] === folder)
      .map(({ name, folders }) => ({ name, folders: folders.slice(1) }));
  return (
    <NavLink
      component="button"
      label={label}
      leftSection={<Folder size={15} />}
      childrenOffset={14}
      py={5}
      bdrs="md"
      noWrap
      defaultOpened
    >
      {subfolders.map((folder) => (
        <FolderTree key={folder} label={folder} entries={within(folder)} open={open} />
      ))}
      {entries
        .filter(({ folders }) => folders.length === 0)
        .map(({ name }) => (
          <NavLink
            key={name}
            component={Link}
            to={page`/data-sets/${name}`}
            label={name}
            leftSection={<Table2 size={15} />}
            aria-current={name === open ? 'page' : undefined}
            py={5}
            bdrs="md"
            noWrap
          />
        ))}
    </NavLink>
  );
}
