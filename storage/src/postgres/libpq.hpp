#pragma once

#include <libpq-fe.h>

#include "tickd/shared_library.hpp"

namespace tickd::postgres {

// NOLINTBEGIN(readability-identifier-naming): libpq's names.
struct Libpq : SharedLibrary {
  Libpq() : SharedLibrary("libpq.so.5", "libpq5") {}

  TICKD_LIBRARY_FUNCTION(PQ, clear);
  TICKD_LIBRARY_FUNCTION(PQ, cmdStatus);
  TICKD_LIBRARY_FUNCTION(PQ, connectdbParams);
  TICKD_LIBRARY_FUNCTION(PQ, conninfoFree);
  TICKD_LIBRARY_FUNCTION(PQ, conninfoParse);
  TICKD_LIBRARY_FUNCTION(PQ, consumeInput);
  TICKD_LIBRARY_FUNCTION(PQ, errorMessage);
  TICKD_LIBRARY_FUNCTION(PQ, finish);
  TICKD_LIBRARY_FUNCTION(PQ, flush);
  TICKD_LIBRARY_FUNCTION(PQ, freemem);
  TICKD_LIBRARY_FUNCTION(PQ, ftype);
  TICKD_LIBRARY_FUNCTION(PQ, getResult);
  TICKD_LIBRARY_FUNCTION(PQ, getisnull);
  TICKD_LIBRARY_FUNCTION(PQ, getlength);
  TICKD_LIBRARY_FUNCTION(PQ, getvalue);
  TICKD_LIBRARY_FUNCTION(PQ, isBusy);
  TICKD_LIBRARY_FUNCTION(PQ, notifies);
  TICKD_LIBRARY_FUNCTION(PQ, ntuples);
  TICKD_LIBRARY_FUNCTION(PQ, parameterStatus);
  TICKD_LIBRARY_FUNCTION(PQ, resultErrorField);
  TICKD_LIBRARY_FUNCTION(PQ, resultStatus);
  TICKD_LIBRARY_FUNCTION(PQ, sendPrepare);
  TICKD_LIBRARY_FUNCTION(PQ, sendQuery);
  TICKD_LIBRARY_FUNCTION(PQ, sendQueryPrepared);
  TICKD_LIBRARY_FUNCTION(PQ, serverVersion);
  TICKD_LIBRARY_FUNCTION(PQ, setNoticeProcessor);
  TICKD_LIBRARY_FUNCTION(PQ, setnonblocking);
  TICKD_LIBRARY_FUNCTION(PQ, socket);
  TICKD_LIBRARY_FUNCTION(PQ, status);
  TICKD_LIBRARY_FUNCTION(PQ, transactionStatus);
};
// NOLINTEND(readability-identifier-naming)

inline const Libpq& pq() {
  static const Libpq library;
  return library;
}

}  // namespace tickd::postgres
