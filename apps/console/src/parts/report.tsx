import type { DescMethod } from '@bufbuild/protobuf';
import { Button } from '@mantine/core';
import { useInfiniteQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { keyOf, REFRESH_MS } from '../api/queries.ts';
import { allPages, type Answer, pageOf, type Request } from '../api/rpc.ts';
import { Download } from './download.tsx';
import { Loaded, Section } from './page.tsx';
import { Rows, type TableProps } from './table.tsx';

interface Props<Method extends DescMethod, Row> extends TableProps<Row> {
  title: string;
  about?: string;
  method: Method;
  request: Request<Method>;
  rowsOf: (page: Answer<Method>) => Row[];
  live?: boolean;
  /** The name of the file in which all its rows can be saved. */
  file?: string;
  actions?: ReactNode;
}

const PAGE_SIZE = 50;

/** A paged list from the API, as a table. */
export function Report<Method extends DescMethod, Row extends object>(props: Props<Method, Row>): ReactNode {
  const { title, about, method, request, rowsOf, live, file, actions, ...table } = props;
  const query = useInfiniteQuery({
    queryKey: [...keyOf(method, request), 'pages'],
    queryFn: ({ pageParam, signal }) => pageOf(method, { ...request, pageSize: PAGE_SIZE }, pageParam, signal),
    initialPageParam: '',
    getNextPageParam: ({ nextPageToken }) => nextPageToken || undefined,
    refetchInterval: live && REFRESH_MS,
  });
  const rows = query.data?.pages.flatMap(rowsOf);
  const allLines = async (): Promise<string[]> => (await allPages(method, request)).flatMap(rowsOf).map(lineOf);

  return (
    <Section
      title={title}
      about={about}
      actions={rows?.length ? file ? <Download file={file} lines={allLines} /> : actions : undefined}
    >
      <Loaded query={{ data: rows, error: query.error }}>{(loaded) => <Rows rows={loaded} {...table} />}</Loaded>
      {query.hasNextPage && (
        <Button variant="default" loading={query.isFetchingNextPage} onClick={() => void query.fetchNextPage()}>
          Show more
        </Button>
      )}
    </Section>
  );
}

export function lineOf(row: object): string {
  return JSON.stringify(row, (name, value: unknown) => (name === '$typeName' ? undefined : value));
}
