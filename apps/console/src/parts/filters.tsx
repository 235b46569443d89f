import { Button, NativeSelect, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { navigate, useSearch } from 'wouter/use-browser-location';

type Choices = Record<string, string>;

/** Values that live in the address, so that whatever a person sees can be sent as a link. */
export function useChoices<Chosen extends Choices>(defaults: Chosen): [Chosen, (changes: Partial<Chosen>) => void] {
  const given = new URLSearchParams(useSearch());
  const chosen = Object.entries(defaults).map(([name, usual]) => [name, given.get(name) ?? usual]);
  function choose(changes: Partial<Chosen>): void {
    for (const [name, value] of Object.entries(changes as Choices)) {
      if (value === (defaults[name] ?? '')) given.delete(name);
      else given.set(name, value);
    }
    navigate(`${location.pathname}${given.size > 0 ? `?${given}` : ''}`);
  }
  return [Object.fromEntries(chosen) as Chosen, choose];
}

export interface Filter {
  label: string;
  placeholder?: string;
  type?: 'date' | 'datetime-local';
  /** The label of each value. */
  options?: Choices;
}

export function anyOf(values: readonly string[]): Choices {
  return { '': 'Any', ...Object.fromEntries(values.map((value) => [value, value.replaceAll('_', ' ')])) };
}

interface Props<Chosen> {
  chosen: Chosen;
  onChoose: (changes: Partial<Chosen>) => void;
  submit?: string;
  children: Partial<Record<keyof Chosen, Filter>>;
}

export function Filters<Chosen extends Choices>({
  chosen,
  onChoose,
  submit = 'Search',
  children,
}: Props<Chosen>): ReactNode {
  const filters = Object.entries(children as Record<string, Filter>);
  const apply = (form: HTMLFormElement): void => {
    const typed = new FormData(form);
    onChoose(Object.fromEntries(filters.map(([name]) => [name, (typed.get(name) as string).trim()])) as Chosen);
  };
  return (
    <form className="filters" onSubmit={(event) => (event.preventDefault(), apply(event.currentTarget))}>
      {filters.map(([name, { options, ...filter }]) =>
        options ? (
          <NativeSelect
            key={name}
            name={name}
            label={filter.label}
            data={Object.entries(options).map(([value, label]) => ({ value, label }))}
            value={chosen[name]}
            onChange={({ currentTarget }) => apply(currentTarget.form!)}
          />
        ) : (
          <TextInput key={`${name}=${chosen[name]}`} name={name} defaultValue={chosen[name]} {...filter} />
        ),
      )}
      {filters.some(([, { options }]) => !options) && <Button type="submit">{submit}</Button>}
    </form>
  );
}
