import type { Database } from 'better-sqlite3';
import type { ModelInfo, Provider } from '../../shared/domain/providers.ts';
import { defaultSettings, type Settings } from '../../shared/domain/settings.ts';
import { queueErasure } from './erasure.ts';

export interface ProviderRow extends Provider {
  encryptedKey: Buffer | undefined;
}

type ProviderColumns = Omit<Provider, 'models'> & { models: string; encryptedKey: Buffer | null };

export function createProviderQueries(db: Database) {
  const selectAll = db.prepare<[], ProviderColumns>(
    'SELECT id, kind, name, base_url AS baseUrl, models, encrypted_key AS encryptedKey FROM providers ORDER BY rowid',
  );
  const upsert = db.prepare<ProviderColumns>(`
    INSERT INTO providers VALUES (:id, :kind, :name, :baseUrl, :models, :encryptedKey)
    ON CONFLICT (id) DO UPDATE
    SET kind = :kind, name = :name, base_url = :baseUrl, models = :models, encrypted_key = :encryptedKey`);
  const deleteById = db.prepare<[string]>('DELETE FROM providers WHERE id = ?');

  const list = (): ProviderRow[] =>
    selectAll.all().map((row) => ({
      ...row,
      models: JSON.parse(row.models) as ModelInfo[],
      encryptedKey: row.encryptedKey ?? undefined,
    }));

  /** Queues the erasure of the stored key of provider `id`, unless it equals `nextKey`. */
  function queueKeyErasure(id: string, nextKey?: Buffer): void {
    const storedKey = list().find((row) => row.id === id)?.encryptedKey;
    if (storedKey && !nextKey?.equals(storedKey)) queueErasure(db.name, { kind: 'key', id });
  }

  return {
    /** In the order that they were added. */
    list,
    get: (id: string): ProviderRow | undefined => list().find((row) => row.id === id),
    save(row: ProviderRow): void {
      queueKeyErasure(row.id, row.encryptedKey);
      upsert.run({ ...row, models: JSON.stringify(row.models), encryptedKey: row.encryptedKey ?? null });
    },
    remove(id: string): void {
      queueKeyErasure(id);
      deleteById.run(id);
    },
  };
}

export function createSettingQueries(db: Database) {
  const selectAll = db.prepare<[], { key: string; value: string }>('SELECT key, value FROM settings');
  const upsert = db.prepare<[string, string]>('INSERT OR REPLACE INTO settings VALUES (?, ?)');

  return {
    get(): Settings {
      const storedEntries = selectAll
        .all()
        .map(({ key, value }): [string, unknown] => [key, JSON.parse(value)]);
      return { ...defaultSettings, ...Object.fromEntries(storedEntries) };
    },

    update: db.transaction((changes: Partial<Settings>) => {
      for (const [key, value] of Object.entries<unknown>(changes)) {
        if (value !== undefined) upsert.run(key, JSON.stringify(value));
      }
    }),
  };
}
