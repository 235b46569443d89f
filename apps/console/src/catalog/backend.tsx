import type { ReactNode } from 'react';
import { DirectoryService } from '#proto/registry/v1/directory';
import { useAllPages } from '../api/queries.ts';
import { Callout, Empty, Loaded, Page } from '../parts/page.tsx';
import { Status } from '../parts/status.tsx';
import { TrafficOf } from '../traffic/traffic.tsx';
import { Capabilities } from './catalog.tsx';

export function BackendPage({ id: name }: { id: string }): ReactNode {
  const query = useAllPages(DirectoryService.method.listBackends, { search: name });
  const backend = query.data?.flatMap((page) => page.backends).find((one) => one.name === name);
  if (!backend) {
    return (
      <Page title={name}>
        <Loaded query={query}>{() => <Empty>No backend in your domains has this name.</Empty>}</Loaded>
      </Page>
    );
  }
  return (
    <Page
      title={name}
      about={`A backend of type ${backend.type} in the domain ${backend.domain}, owned by ${backend.owner}.`}
      tags={<Status>{backend.health}</Status>}
    >
      <Callout tone="bad">{backend.problem}</Callout>
      <TrafficOf scope="backend" name={name} />
      <Capabilities filter={{ backend: name }} />
    </Page>
  );
}
