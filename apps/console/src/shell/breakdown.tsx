import { Component, type ReactNode } from 'react';
import { Page, Problem } from '../parts/page.tsx';

/** Keeps the menu on the screen when a page cannot be drawn. */
export class Breakdown extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    const { error } = this.state;
    if (!error) return this.props.children;
    return (
      <Page title="This page cannot be shown">
        <Problem error={error} />
      </Page>
    );
  }
}
