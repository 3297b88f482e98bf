#pragma once

namespace cairn {

/// Where a sparse matrix product may run.
enum class ProductPolicy {
  /// On the device in one piece if that fits, in batches if that fits, and otherwise on the host.
  automatic,
  /// On the device, in one piece or in batches. Throws OutOfMemory if neither fits.
  device,
  /// On the host execution space. The result returns to the device.
  host
};

/// Where a product ran, in order of cost.
enum class ProductPath { device, batched, host };

constexpr const char* to_string(ProductPath path) {
  if (path == ProductPath::device) return "device";
  return path == ProductPath::batched ? "batched" : "host";
}

}  // namespace cairn
