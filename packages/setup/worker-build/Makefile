# Builds mediasoup-worker from the sources in mediasoup's npm package, on Debian's libraries.
# WORKER is that package's worker folder, and OUT the folder to build in. Neither may have a space in it.
HERE := $(dir $(lastword $(MAKEFILE_LIST)))
SOURCES := $(shell awk '/^common_sources/,/^]/' $(WORKER)/meson.build | grep -o 'src/.*\.cpp') src/main.cpp
CXXFLAGS := -std=c++20 -O1 -w -DNDEBUG -DMS_LITTLE_ENDIAN -DMS_EXECUTABLE \
  -I$(OUT) -I$(OUT)/FBS -I$(HERE)include -I$(WORKER)/include

$(OUT)/mediasoup-worker: $(SOURCES:%.cpp=$(OUT)/%.o)
	@$(CXX) -o $@ $^ -luv -lsrtp2 -lssl -lcrypto -lflatbuffers -lpthread

$(OUT)/%.o: $(WORKER)/%.cpp $(OUT)/precompiled.hpp.gch
	@mkdir -p $(@D)
	@$(CXX) $(CXXFLAGS) -include precompiled.hpp -c $< -o $@

$(OUT)/precompiled.hpp.gch:
	@flatc --cpp --cpp-field-case-style lower --reflect-names --scoped-enums --filename-suffix '' -o $(OUT)/FBS $(WORKER)/fbs/*.fbs
	@$(CXX) $(CXXFLAGS) $(HERE)include/precompiled.hpp -o $@
