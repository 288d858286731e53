export function Logo() {
  return (
    <span class="logo">
      <svg viewBox="0 0 20 20" aria-hidden="true">
        <rect width="9" height="9" rx="2" />
        <rect width="9" height="9" rx="2" y="11" />
        <rect width="9" height="9" rx="2" x="11" y="11" />
        <rect width="9" height="9" rx="2" x="11" opacity="0.35" />
      </svg>
      allot
    </span>
  );
}
