import { TextInput } from '@mantine/core';
import { useDebouncedCallback } from '@mantine/hooks';
import { Search } from 'lucide-react';
import { useEffect, useRef } from 'react';
import { NavigationType, useNavigationType } from 'react-router';
import { useView } from './view';

export const useSearch = (): string => useView({ search: '' })[0].search;

/** Its text lives in the page's address, as the parameter `name`. */
export function SearchBox({ label, name = 'search' }: { label: string; name?: string }) {
  const [{ [name]: text = '' }, change] = useView({ [name]: '' });
  const search = useDebouncedCallback((typed: string) => change({ [name]: typed }, { replace: true }), 250);
  const input = useRef<HTMLInputElement>(null);
  const isTyped = useNavigationType() === NavigationType.Replace;
  useEffect(() => {
    // Back or a link has changed the address.
    if (input.current && !isTyped) input.current.value = text;
  }, [text, isTyped]);
  return (
    <TextInput
      ref={input}
      type="search"
      aria-label={label}
      placeholder={label}
      maxLength={128}
      leftSection={<Search size={15} />}
      defaultValue={text}
      onChange={({ target }) => search(target.value.trim())}
      w={{ base: '100%', xs: 'auto' }}
      maw={{ xs: 320 }}
    />
  );
}
