import { useCallback, useEffect } from 'react';
import { useTranslation } from 'react-i18next';
import type { Destination } from '../../shared/domain/skills.ts';
import { sendRequest } from '../ipc/client.ts';
import { SelectField } from '../ui/Field.tsx';
import { ErrorNotice } from '../ui/Feedback.tsx';
import { useAsyncValue } from '../ui/useAsyncValue.ts';

interface RootSelectProps {
  workspaceId: number;
  /** If `value` matches no destination, `onChange` is called with the default destination. */
  value: string | undefined;
  onChange: (rootId: string) => void;
  filter?: (destination: Destination) => boolean;
}

/** Selects the destination root of a skill. */
export function RootSelect({ workspaceId, value, onChange, filter = () => true }: RootSelectProps) {
  const { t } = useTranslation();
  const loadDestinations = useCallback(
    () => sendRequest('roots.destinations', { workspaceId }),
    [workspaceId],
  );
  const { value: allDestinations = [], error } = useAsyncValue(loadDestinations);
  const destinations = allDestinations.filter(filter);
  const selectedDestination = destinations.find(({ id }) => id === value);
  const defaultRootId = selectedDestination ? undefined : getDefaultDestination(destinations)?.id;

  useEffect(() => {
    if (defaultRootId !== undefined) onChange(defaultRootId);
  }, [defaultRootId, onChange]);

  if (error) return <ErrorNotice error={error} />;
  return (
    <SelectField
      label={t('authoring.root')}
      hint={
        selectedDestination &&
        (selectedDestination.enabled
          ? selectedDestination.path
          : t('authoring.rootDisabled', { path: selectedDestination.path }))
      }
      value={selectedDestination?.id ?? ''}
      options={destinations.map(({ id, exists }) => ({
        value: id,
        label: exists ? id : t('authoring.newRoot', { id }),
      }))}
      onChange={onChange}
    />
  );
}

function getDefaultDestination(destinations: Destination[]): Destination | undefined {
  return (
    destinations.find(({ scope, exists, enabled }) => scope !== 'user' && exists && enabled) ??
    destinations.find(({ id }) => id === 'workspace/skills') ??
    destinations[0]
  );
}
