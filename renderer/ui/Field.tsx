import { useId, type ComponentProps, type ReactNode } from 'react';

interface LabelProps {
  label: string;
  hint?: string;
}

export function Field({ id, label, hint, children }: LabelProps & { id: string; children: ReactNode }) {
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children}
      {hint && <p className="muted small">{hint}</p>}
    </div>
  );
}

interface TextFieldProps extends LabelProps, Omit<ComponentProps<'input'>, 'onChange'> {
  onChange: (value: string) => void;
}

export function TextField({ label, hint, onChange, ...input }: TextFieldProps) {
  const id = useId();
  return (
    <Field id={id} label={label} hint={hint}>
      <input id={id} className="input" onChange={(event) => onChange(event.target.value)} {...input} />
    </Field>
  );
}

interface SelectProps<Value> extends Omit<ComponentProps<'select'>, 'onChange' | 'value'> {
  value: Value;
  options: { value: Value; label: string }[];
  onChange: (value: Value) => void;
}

export function Select<Value extends string>({ options, onChange, ...select }: SelectProps<Value>) {
  return (
    <select className="input" onChange={(event) => onChange(event.target.value as Value)} {...select}>
      {options.map(({ value, label }) => (
        <option key={value} value={value}>
          {label}
        </option>
      ))}
    </select>
  );
}

export function SelectField<Value extends string>({
  label,
  hint,
  ...select
}: LabelProps & SelectProps<Value>) {
  const id = useId();
  return (
    <Field id={id} label={label} hint={hint}>
      <Select id={id} {...select} />
    </Field>
  );
}

interface SwitchProps {
  label: string;
  /** `mixed` represents a partly enabled group. */
  checked: boolean | 'mixed';
  onChange: (checked: boolean) => void;
  /** Checked, but without effect because its parent is disabled. */
  isInactive?: boolean;
  /** Set if the containing row handles the keyboard and exposes the state to screen readers. */
  isPointerOnly?: boolean;
}

export function Switch({ label, checked, onChange, isInactive = false, isPointerOnly }: SwitchProps) {
  return (
    <button
      type="button"
      // ARIA allows `aria-checked="mixed"` on a checkbox but not on a switch.
      role={checked === 'mixed' ? 'checkbox' : 'switch'}
      className={isInactive ? 'switch inactive' : 'switch'}
      aria-label={label}
      aria-checked={checked}
      aria-hidden={isPointerOnly}
      tabIndex={isPointerOnly ? -1 : undefined}
      onClick={(event) => {
        event.stopPropagation();
        onChange(checked !== true);
      }}
    />
  );
}
