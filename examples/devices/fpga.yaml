# Alveo cards under the XRT driver. Copy it to ~/.config/allot/devices/ and run: allot server restart
vendor: xilinx
type: fpga
model: Alveo U250
memory: 64GiB
# A line for each card that the driver has bound, with its PCI address as its id.
discover: |
  for node in "$ALLOT_SYSROOT"/sys/bus/pci/drivers/xocl/*/drm/renderD*; do
    [ -e "$node" ] || continue
    card=${node%/drm/*}
    printf '{"id": "%s", "file": "%s"}\n' "${card##*/}" "$ALLOT_SYSROOT/dev/dri/${node##*/}"
  done
variables:
  FPGA_CARDS: ${id}
health: xbutil examine --device "$ALLOT_DEVICE_ID" >/dev/null
